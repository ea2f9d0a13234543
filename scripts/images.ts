import { spawnSync } from "node:child_process";
import { parseArgs } from "node:util";
import manifest from "../package.json" with { type: "json" };
import { bundle, PLANES, ROOT } from "./bundler.ts";

const USAGE =
  "usage: pnpm images [--registry PREFIX] [--tag TAG] [--base-image IMAGE] [--builder docker|podman|buildah]";

function fail(message: string): never {
  console.error(`error: ${message}\n${USAGE}`);
  process.exit(1);
}

function readFlags() {
  try {
    return parseArgs({
      options: {
        registry: { type: "string" },
        tag: { type: "string", default: manifest.version },
        "base-image": { type: "string" },
        builder: { type: "string", default: "docker" },
      },
    }).values;
  } catch (error) {
    return fail((error as Error).message);
  }
}

const { registry, tag, builder, "base-image": base } = readFlags();
await bundle(PLANES);
for (const plane of PLANES) {
  const image = `${registry ? `${registry}/` : ""}flyte-apps-${plane}:${tag}`;
  const baseArgs = base ? ["--build-arg", `BASE_IMAGE=${base}`] : [];
  const args = ["build", "--tag", image, "--file", `deploy/${plane}.Dockerfile`, ...baseArgs, "."];
  const { status, error } = spawnSync(builder, args, { cwd: ROOT, stdio: "inherit" });
  if (status !== 0) fail(error ? `cannot run ${builder}: ${error.message}` : `${builder} could not build ${image}`);
  console.log(`built ${image}`);
}
