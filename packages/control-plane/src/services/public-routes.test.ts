import { Code, ConnectError, createClient, createConnectRouter, createRouterTransport } from "@connectrpc/connect";
import { createLogger, createServerContext, rpcName, serverKeys } from "@flyte-apps/server";
import { AppService } from "@flyte-apps/shared/api";
import { Health } from "@flyte-apps/shared/gen/grpc/health/v1/health_pb";
import { expect, test } from "vitest";
import { ANYONE, callerKey } from "../access/caller.ts";
import { behindPolicy } from "../access/enforce-policy.ts";
import { POLICY } from "../access/policy.ts";
import { controlPlaneKeys } from "../config.ts";
import { dialInProcess } from "../upstream/connections.ts";
import { Upstream } from "../upstream/upstream.ts";
import { PUBLIC_SERVICES, publicRoutes } from "./public-routes.ts";

const logger = createLogger("silent");
const config = { apps: { ...serverKeys.apps.parse({}), ...controlPlaneKeys.parse({}) }, internalApps: {} };
const asAnyone = { router: { requestGate: ({ values }) => void values.set(callerKey, ANYONE) } };

test("every served method has a row in the policy, and every row a served method", () => {
  const router = createConnectRouter();
  publicRoutes({}, createServerContext(config, logger))(router);
  const served = router.handlers.map(({ method }) => rpcName(method)).sort();
  expect(served).toEqual(Array.from(POLICY.keys(), rpcName).sort());
  expect(served).toEqual(PUBLIC_SERVICES.flatMap(({ methods }) => methods.map(rpcName)).sort());
});

test("a method with no row is refused, even to a caller with every right", async () => {
  const routes = (router) => behindPolicy(router, logger)(Health, { check: () => ({}) });
  const health = createClient(Health, createRouterTransport(routes, asAnyone));
  await expect(health.check({})).rejects.toMatchObject({ code: Code.PermissionDenied });
});

test.for(
  Object.values(Code).filter(
    (code) => typeof code === "number" && code !== Code.Canceled && code !== Code.DeadlineExceeded,
  ),
)("the data plane's code %i passes through", async (code) => {
  const refuse = () => {
    throw new ConnectError("its own words", code, { "flyte-apps-position": "1:1:0" });
  };
  const dataPlane = createRouterTransport(({ service }) => service(AppService, { create: refuse }));
  const call = new Upstream(dialInProcess(dataPlane), "token").call(AppService.method.create, {});
  await expect(call).rejects.toMatchObject({ code, rawMessage: "its own words" });
});
