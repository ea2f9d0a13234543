import "../small-heap.ts";
import { programWith, runProgram } from "../run-program.ts";
import { addDataPlaneCommand } from "../servers/data-plane-command.ts";
import { addProbeNetworkCommand } from "../servers/probe-network-command.ts";
import { addServeCommand } from "../servers/serve-command.ts";

await runProgram(programWith([addDataPlaneCommand, addServeCommand, addProbeNetworkCommand]));
