import { execFileSync } from "node:child_process";
import { cpus } from "node:os";
import { startKubeApi } from "../support/kube-api.ts";
import { cachedGet } from "./cached-get.ts";
import { freshness, scale } from "./freshness.ts";
import { install } from "./installation.ts";
import { kubernetesRequests } from "./kubernetes-requests.ts";
import { manyWatchers } from "./many-watchers.ts";
import { churn, memory } from "./memory.ts";

const PARTS = { memory, cachedGet, kubernetesRequests, freshness, scale, manyWatchers, churn };
const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
if (!chosen.every((name) => name in PARTS)) {
  console.error(`usage: pnpm bench [${Object.keys(PARTS).join(" | ")}]...`);
  process.exit(2);
}

execFileSync(process.execPath, ["scripts/bundle.ts"], { stdio: "inherit" });
console.error("Writing 11,000 apps to a new API server, which takes a few minutes.");
const kube = await startKubeApi();
try {
  const small = await install(kube.kubeconfig, "small", 1000);
  const large = await install(kube.kubeconfig, "large", 10_000);
  console.log(`${cpus().length} cores of ${cpus()[0].model}, Node.js ${process.version}\n`);
  console.log("| Measure | Figure | Target |\n|---|---|---|");
  for (const name of chosen) await PARTS[name]({ kube, small, large });
} finally {
  await kube.close();
}
process.exit();
