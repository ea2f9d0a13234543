import type { Command } from "commander";

/** What the pods of doctor and `helm test` run. */
export function addProbeNetworkCommand(program: Command): void {
  program
    .command("probe-network", { hidden: true })
    .description("try TCP connections, and exit with 1 unless each goes as expected")
    .option("--open <host:port...>", "must take a connection", [])
    .option("--closed <host:port...>", "must take none", [])
    .option("--patience <seconds>", "how long policies and pods get to come up", Number, 60)
    .option("--listen <port...>", "take connections, and try none")
    .action(async (flags) => (await import("./probe-network.ts")).probeNetwork(flags));
}
