import type { Command } from "commander";
import { CONTROL_PLANE_PORT, parsePort, serverCommand } from "./lifecycle.ts";

const GATEWAY_PORT = 8081;

export function addDevCommand(program: Command): void {
  serverCommand(program, "dev [app-files...]", CONTROL_PLANE_PORT)
    .description("run everything on this machine, with apps as child processes, and deploy the files given")
    .option("--gateway-port <number>", "port of the apps' URLs; 0 picks a free one", parsePort, GATEWAY_PORT)
    .option("--state-dir <folder>", "where apps are kept between runs", ".flyte-apps")
    .action(async (files, flags) => (await import("./dev.ts")).runDev(files, flags));
}
