// What `helm test` runs: a List through the Service, which must be refused if the API needs a token.
import { setTimeout as sleep } from "node:timers/promises";

const { API_URL, LIST_STATUS } = process.env;

async function expectStatus(path, status, request) {
  const response = await fetch(API_URL + path, { ...request, signal: AbortSignal.timeout(5000) });
  if (response.status !== status) throw new Error(`${path} answered ${response.status}: ${await response.text()}`);
  console.log(`${path} answered ${status}`);
}

// A new pod's network policy can take a moment to apply.
for (let triesLeft = 9; ; triesLeft--) {
  try {
    await expectStatus("/readyz", 200);
    const list = { method: "POST", headers: { "content-type": "application/json" }, body: "{}" };
    await expectStatus("/flyteidl2.app.AppService/List", Number(LIST_STATUS), list);
    break;
  } catch (error) {
    if (triesLeft === 0) throw error;
    await sleep(2000);
  }
}
