import { Code, ConnectError, type Interceptor } from "@connectrpc/connect";
import { callerNameKey } from "@flyte-apps/server";
import { POLICY } from "./policy.ts";

const MAX_WAITING = 2000;

interface Line {
  running: number;
  waiting: Set<() => void>;
}

/**
 * Lets each caller have `atOnce` writes under way, and makes their others wait. So a caller who floods the cluster
 * slows their own writes, and another's write never has more than these few ahead of it.
 */
export function writesInTurn(atOnce: number): Interceptor {
  const lines = new Map<string, Line>();

  function turnIn(line: Line, signal: AbortSignal): Promise<void> {
    if (line.waiting.size >= MAX_WAITING) {
      const message = `you have ${atOnce} writes under way (apps.maxWritesPerCaller) and ${MAX_WAITING} waiting; send fewer at once`;
      throw new ConnectError(message, Code.ResourceExhausted);
    }
    signal.throwIfAborted();
    return new Promise((resolve, reject) => {
      line.waiting.add(resolve);
      signal.addEventListener("abort", () => line.waiting.delete(resolve) && reject(signal.reason));
    });
  }

  return (next) => async (request) => {
    if (POLICY.get(request.method)?.needs !== "write") return next(request);
    const caller = request.contextValues.get(callerNameKey);
    const line = lines.get(caller) ?? { running: 0, waiting: new Set() };
    lines.set(caller, line);
    if (line.running < atOnce) line.running++;
    else await turnIn(line, request.signal);
    try {
      return await next(request);
    } finally {
      const [successor] = line.waiting;
      if (successor && line.waiting.delete(successor)) successor();
      else if (--line.running === 0) lines.delete(caller);
    }
  };
}
