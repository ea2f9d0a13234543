import "../small-heap.ts";
import { programWith, runProgram } from "../run-program.ts";
import { addControlPlaneCommand } from "../servers/control-plane-command.ts";

await runProgram(programWith([addControlPlaneCommand]));
