import { createNamespace, objectKey } from "@flyte-apps/kube";
import { expect, test } from "vitest";
import { eventually, gatewayClient, kservice, startCluster } from "../fixtures/harness.ts";

test("each pod calls at a port of its own, and only calls within the starting namespace skip the check", async () => {
  const { cluster, deploy, ask, guardCallsWith } = await startCluster();
  await createNamespace(cluster.in("red"));
  const env = [{ name: "PEER", value: "http://any.where.svc" }];
  await deploy(kservice("old", { env }));
  await deploy(kservice("new", { env }), "True", "red");
  const gatewayOf = async (name) => gatewayClient(Number(new URL((await ask(name)).env.PEER).port));
  const [fromOld, fromNew] = [await gatewayOf("old"), await gatewayOf("new")];
  const checked = [];
  guardCallsWith(async ({ headers }, caller) => {
    checked.push(`${objectKey(caller.metadata)} > ${headers.host}`);
    if (headers.host === "alias.red.svc") return { pass: { upstreamHost: "new.red.svc", headers } };
    return { answer: { status: 404, headers: {}, body: "refused" } };
  });

  expect((await fromOld.ask("old.flyte")).env.K_SERVICE).toBe("old");
  expect((await fromOld.ask("alias.red")).env.K_SERVICE).toBe("new");
  expect((await fromNew.call("old.flyte")).body).toBe("refused");
  expect((await fromNew.call("new.red")).body).toBe("refused");
  expect(checked).toEqual(["flyte/old > alias.red.svc", "red/new > old.flyte.svc", "red/new > new.red.svc"]);

  await cluster.in("red").delete("services", "new");
  await eventually(() => expect(fromNew.call("alias.red")).rejects.toThrow("ECONNREFUSED"));
});
