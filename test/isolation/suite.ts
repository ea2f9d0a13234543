import { afterAll, beforeAll, describe } from "vitest";
import { callTests } from "./calls.ts";
import { codeTests } from "./code.ts";
import { networkTests } from "./network.ts";
import { type Part, type Scene, setScene, type Target } from "./scene.ts";
import { secretTests } from "./secrets.ts";

const TESTS = { network: networkTests, calls: callTests, secrets: secretTests, code: codeTests };
const SET_UP_MS = 600_000;

/** Has test apps try each road toward another tenant's app, secret and code. Returns the scene, for more tests. */
export function isolationSuite(target: () => Target, parts: Part[]): () => Scene {
  const leftovers = new AsyncDisposableStack();
  let scene: Scene;
  beforeAll(async () => {
    scene = await setScene(target(), parts, leftovers);
  }, SET_UP_MS);
  afterAll(() => leftovers.disposeAsync(), SET_UP_MS);
  for (const part of parts) describe(part, () => TESTS[part](() => scene));
  return () => scene;
}
