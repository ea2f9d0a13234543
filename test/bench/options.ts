import { parseArgs } from "node:util";

export const USAGE = `usage: pnpm bench [PART]... [OPTION]...
  --rounds N             turns that each side of a ratio gets (7)
  --seconds S            length of a turn (1)
  --apps N               size of the large installation (10000); the small one has a tenth. A tenant has 10 apps
  --churn-minutes M      length of the churn (30)
  --per-cpu              count calls per CPU-second of the server, for a machine that has other work
  --kubeconfig FILE      the peer's API server: a throwaway one with Knative's CRDs and no Knative
  --peer URL             another server of this API on this machine, for the part "peer"
  --peer-pid PID         its process, to hold it to the core that ours gets
  --peer-namespace NAME  its namespace in that API server, to mark its app as ready there`;

const text = (fallback?: string) => ({ type: "string", default: fallback }) as const;
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    rounds: text("7"),
    seconds: text("1"),
    apps: text("10000"),
    "churn-minutes": text("30"),
    "per-cpu": { type: "boolean" },
    kubeconfig: text(),
    peer: text(),
    "peer-pid": text(),
    "peer-namespace": text(),
  },
});

function positive(name: string): number {
  if (Number(values[name]) > 0) return Number(values[name]);
  console.error(`--${name} must be a number above 0\n${USAGE}`);
  process.exit(2);
}

export const options = {
  parts: positionals,
  rounds: positive("rounds"),
  turnMs: positive("seconds") * 1000,
  apps: positive("apps"),
  churnMinutes: positive("churn-minutes"),
  perCpu: values["per-cpu"],
  kubeconfig: values.kubeconfig,
  peer: values.peer && {
    url: values.peer.replace(/\/$/, ""),
    pid: values["peer-pid"] && positive("peer-pid"),
    namespace: values["peer-namespace"],
  },
};
