import "../small-heap.ts";
import { runProgram } from "../run-program.ts";
import { addDataPlaneCommand } from "../servers/data-plane-command.ts";
import { addServeCommand } from "../servers/serve-command.ts";

await runProgram([addDataPlaneCommand, addServeCommand]);
