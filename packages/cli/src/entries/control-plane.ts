import "../small-heap.ts";
import { runProgram } from "../run-program.ts";
import { addControlPlaneCommand } from "../servers/control-plane-command.ts";

await runProgram([addControlPlaneCommand]);
