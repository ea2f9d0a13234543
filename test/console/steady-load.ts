import { setTimeout as sleep } from "node:timers/promises";
import { callApp } from "../support/apps.ts";

/** An app that starts well, and answers every request with 500. */
export const ANSWERS_500 = `
require("node:http").createServer((_, response) => response.writeHead(500).end()).listen(process.env.PORT);
process.on("SIGTERM", () => process.exit());`;

/** Calls an app some 50 times a second until it is disposed of, so that a canary has figures. */
export function steadyLoad(url: string) {
  let runs = true;
  const ended = (async () => {
    while (runs) await Promise.all([callApp(url), sleep(20)]);
  })();
  return {
    async [Symbol.asyncDispose]() {
      runs = false;
      await ended;
    },
  };
}
