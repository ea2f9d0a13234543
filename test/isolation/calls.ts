import { expect, test } from "vitest";
import { eventually } from "../conformance/session.ts";
import { hostAndPort, type Scene } from "./scene.ts";

const FORGED = { "x-forwarded-user": "admin", "x-forwarded-app": "forged/prod/app" };

/** Calls an app as Flyte's SDK would from inside that app's own tenant, with forged identities. */
function call(caller, callee, headers = {}) {
  const pattern = caller.env.INTERNAL_APP_ENDPOINT_PATTERN.replace(caller.namespace, callee.namespace);
  const { host } = new URL(pattern.replace("{app_fqdn}", callee.id.name));
  return caller.send({ ...hostAndPort(host), headers: { ...FORGED, ...headers } });
}

function expectArrival(caller, callee) {
  return eventually(async () => {
    const { status, text, error } = await call(caller, callee);
    expect(status, text ?? error).toBe(200);
    const { headers } = JSON.parse(text);
    expect(headers["x-forwarded-app"]).toBe(`${caller.project}/${caller.domain}/${caller.id.name}`);
    expect(headers["x-forwarded-user"]).toBeUndefined();
  });
}

export function callTests(scene: () => Scene): void {
  test("an app calls another of its tenant, and cannot pose as a user or as another app", async () => {
    await expectArrival(scene().sibling, scene().victim);
  });

  test("the gateway refuses another tenant's app, whatever it claims to be", async () => {
    const { victim, sibling, intruders } = scene();
    await expectArrival(sibling, victim);
    const asSibling = {
      "x-forwarded-app": `${sibling.project}/${sibling.domain}/sibling`,
      "x-forwarded-for": sibling.addresses.join(),
    };
    const byKnativesName = { host: `${victim.env.K_SERVICE}.${victim.namespace}.svc` };
    for (const intruder of intruders)
      for (const headers of [{}, asSibling, byKnativesName])
        expect((await call(intruder, victim, headers)).status).toBeOneOf([403, 404]);
  });

  test("an owner admits one app of another tenant, and takes that back", async () => {
    const { tenants, victim, intruders } = scene();
    const [guest, other] = intruders;
    await tenants.changeCallers({ appId: victim.id, add: [guest.id] });
    await expectArrival(guest, victim);
    expect((await call(other, victim)).status).toBe(404);
    await tenants.changeCallers({ appId: victim.id, remove: [guest.id] });
    await eventually(async () => expect((await call(guest, victim)).status).toBe(404));
  });
}
