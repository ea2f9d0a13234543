import { type Command, Option } from "commander";
import { CONTROL_PLANE_PORT } from "../servers/lifecycle.ts";
import type { Api } from "./api.ts";
import { parseTimeout } from "./flags.ts";

/** Gets the command's arguments after its flags, as commander parsed them. */
type Handler = (api: Api, flags: never, ...args: never[]) => Promise<void>;

const GROUP = "Apps:";
const DEFAULT_TIMEOUT_MS = 10 * 60_000;

/** On the program, so that they may stand before the command, as in Flyte's own command line. */
export function addConnectionOptions(program: Command): void {
  const options = [
    new Option("--endpoint <url>", "the control plane, as a URL or host:port")
      .env("FLYTE_APPS_ENDPOINT")
      .default(`http://localhost:${CONTROL_PLANE_PORT}`),
    new Option("--token <token>", "bearer token for the control plane").env("FLYTE_APPS_TOKEN"),
  ];
  for (const option of options) program.addOption(option);
  // Were it ignored, `serve --token` would look like a protected server.
  program.hook("preAction", (_, command) => {
    const given = options.find((option) => program.getOptionValueSource(option.attributeName()) === "cli");
    if (given && command.helpGroup() !== GROUP) command.error(`error: ${command.name()} does not take ${given.long}`);
  });
}

/** A command that calls the control plane. Its code loads only when it runs. */
export function clientCommand(program: Command, name: string, load: () => Promise<Handler>): Command {
  return program
    .command(name)
    .helpGroup(GROUP)
    .configureHelp({ showGlobalOptions: true })
    .addOption(new Option("-p, --project <name>", "project of apps given by name alone").env("FLYTE_APPS_PROJECT"))
    .addOption(new Option("-d, --domain <name>", "domain of apps given by name alone").env("FLYTE_APPS_DOMAIN"))
    .action(async function () {
      const [{ withApi }, handler] = await Promise.all([import("./api.ts"), load()]);
      const flags = this.optsWithGlobals() as never;
      await withApi(flags, (api) => handler(api, flags, ...(this.processedArgs as never[])));
    });
}

export function waiting(command: Command): Command {
  const timeout = new Option("--timeout <duration>", "how long to wait; 0 is no limit");
  return command
    .option("--no-wait", "return once the change is stored")
    .addOption(timeout.argParser(parseTimeout).default(DEFAULT_TIMEOUT_MS, "10m"));
}
