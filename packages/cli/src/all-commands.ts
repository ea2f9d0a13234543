import { addClientCommands } from "./client/commands.ts";
import { addDoctorCommand } from "./doctor/doctor-command.ts";
import { runProgram } from "./run-program.ts";
import { addControlPlaneCommand } from "./servers/control-plane-command.ts";
import { addDataPlaneCommand } from "./servers/data-plane-command.ts";
import { addDevCommand } from "./servers/dev-command.ts";
import { addServeCommand } from "./servers/serve-command.ts";

await runProgram([
  addClientCommands,
  addDevCommand,
  addControlPlaneCommand,
  addDataPlaneCommand,
  addServeCommand,
  addDoctorCommand,
]);
