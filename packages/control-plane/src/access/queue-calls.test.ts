import { setImmediate as settle } from "node:timers/promises";
import { Code, createContextValues } from "@connectrpc/connect";
import { callerNameKey } from "@flyte-apps/server";
import { AppAdminService, AppLogsService, AppService } from "@flyte-apps/shared/api";
import { expect, test, vi } from "vitest";
import { queueCalls } from "./queue-calls.ts";

function setUp() {
  const running = new Map();
  const intercepted = queueCalls(2)(({ message }) => {
    running.set(message, Promise.withResolvers());
    return running.get(message).promise.finally(() => running.delete(message));
  });
  const call = (name, { method = AppService.method.create, signal = new AbortController().signal } = {}) => {
    const contextValues = createContextValues().set(callerNameKey, name[0]);
    return intercepted({ method, message: name, signal, contextValues }).catch((error) => error);
  };
  async function names() {
    for (let loop = 0; loop < 210; loop++) await settle();
    return [...running.keys()];
  }
  return { running, call, names };
}

test("a caller's further writes wait in order, while their reads and others' writes do not", async () => {
  const { running, call, names } = setUp();
  const impatient = new AbortController();
  for (const name of ["a1", "a2"]) call(name);
  const abandoned = call("a3", { signal: impatient.signal });
  for (const name of ["a4", "a5", "b1"]) call(name);
  call("a reads", { method: AppService.method.get });
  expect(await names()).toEqual(["a reads", "a1", "a2", "b1"]);
  impatient.abort("gave up");
  expect(await abandoned).toBe("gave up");
  running.get("a1").reject(new Error("failed"));
  expect(await names()).toEqual(["a reads", "a2", "b1", "a4"]);
});

test.for([
  ["List", 16, AppService.method.list],
  ["ListVersions", 4, AppAdminService.method.listVersions],
  ["Plan", 4, AppAdminService.method.plan],
  ["Get", 20, AppService.method.get],
  ["Watch", 20, AppService.method.watch],
])("of a caller's 20 calls to %s, %i run at once", async ([, atOnce, method]) => {
  const { call, names } = setUp();
  for (let index = 0; index < 20; index++) call(`a${index}`, { method });
  expect(await names()).toHaveLength(atOnce);
});

test("a caller's log streams open a few at a time, with another's in between, though none ends", async () => {
  const { call, running } = setUp();
  const method = AppLogsService.method.tailLogs;
  for (let index = 0; index < 10; index++) call(`a${index}`, { method });
  call("b", { method });
  await vi.waitFor(() => expect(running.size).toBe(11), 10_000);
  expect([...running.keys()].slice(7)).toEqual(["a7", "b", "a8", "a9"]);
});

test("past 2,000 waiting, a write is refused at once", async () => {
  const { call } = setUp();
  for (let index = 0; index < 2002; index++) call(`a${index}`);
  expect(await call("a too many")).toMatchObject({
    code: Code.ResourceExhausted,
    rawMessage: expect.stringContaining("apps.maxWritesPerCaller"),
  });
});
