import { ConnectError } from "@connectrpc/connect";
import { SetupError } from "@flyte-apps/shared";
import { Command } from "commander";
import manifest from "../../../package.json" with { type: "json" };
import { host } from "./host.ts";
import { safeText } from "./terminal-text.ts";

export function programWith(commands: ((program: Command) => void)[]): Command {
  const program = new Command("flyte-apps").description(manifest.description).version(manifest.version);
  for (const add of commands) add(program);
  return program;
}

/** Users' mistakes get one line, and only our own bugs a stack trace. */
export async function runProgram(program: Command): Promise<void> {
  try {
    await program.parseAsync(host().argv);
  } catch (error) {
    if (!(error instanceof SetupError || error instanceof ConnectError)) throw error;
    program.error(`error: ${safeText(error.message)}`);
  }
}
