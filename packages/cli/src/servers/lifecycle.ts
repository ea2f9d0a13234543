import { type Command, InvalidArgumentError } from "commander";

export const CONTROL_PLANE_PORT = 8090;
export const DATA_PLANE_PORT = 8091;

export interface ServerFlags {
  config?: string;
  port: number;
}

export function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65535)
    throw new InvalidArgumentError("It must be a number from 0 to 65535.");
  return Number(text);
}

export function serverCommand(program: Command, usage: string, port: number): Command {
  return program
    .command(usage)
    .helpGroup("Servers:")
    .option("--config <file>", "YAML configuration; FLYTE_* variables override it")
    .option("--port <number>", "port of the API; 0 picks a free one", parsePort, port);
}

/** Stops gracefully at the first SIGTERM or SIGINT. Later ones change nothing, as runners often send two. */
export function stopOnSignal(stop: () => Promise<void>): void {
  let stopping = false;
  const onSignal = () => {
    if (!stopping) void stop().then(() => process.exit(0));
    stopping = true;
  };
  process.on("SIGTERM", onSignal).on("SIGINT", onSignal);
}
