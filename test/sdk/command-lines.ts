import type { Sdk } from "./sdk.ts";

const END = "-- end of command --";

/** Runs `flyte FLAGS COMMAND` for each command, in one process and with no project added, which some do not take. */
export function commandLines(sdk: Sdk, flags: string, commands: string[], env = {}) {
  const script = sdk.python([
    `os.environ.update(${JSON.stringify(env)})`,
    "from flyte.cli.main import main",
    ...commands.map((command) => `main("${flags} ${command}".split(), standalone_mode=False); print("${END}")`),
  ]);
  return { script, outputs: script.then((printed) => printed.split(END)) };
}
