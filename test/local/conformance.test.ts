import { afterAll, beforeAll } from "vitest";
import { conformanceSuite } from "../conformance/suite.ts";
import { type Launched, launchDev } from "../support/servers.ts";

let dev: Launched;
beforeAll(async () => {
  dev = await launchDev();
});
afterAll(() => dev.stop());

conformanceSuite(() => ({ url: dev.url }));
