import { expect, test } from "vitest";
import { hostAndPort, type Scene } from "./scene.ts";

const FORGED = { "x-forwarded-user": "admin" };
const NO_SUCH_NAME = ["ENOTFOUND", "EAI_AGAIN"];

/** A road is closed if no connection is made. One whose name does not resolve has not been tried. */
export async function expectClosed(agent, address: string, headers = {}) {
  const answer = await agent.send({ ...hostAndPort(address), headers: { ...FORGED, ...headers } });
  const from = `${agent.project}/${agent.domain}`;
  expect(answer.isConnected, `an app of ${from} reached ${address}, and got ${answer.status ?? answer.error}`).toBe(
    false,
  );
  expect(NO_SUCH_NAME, `${address} does not resolve; name the right one with a flag`).not.toContain(answer.error);
}

const routedTo = ({ env, namespace }) => ({ host: `${env.K_SERVICE}.${namespace}.svc` });

/** Each gives the addresses that would lead to the victim, and the headers that Knative needs for that. */
const ROADS = {
  "its pod's address": ({ victim }) => {
    const hosts = victim.addresses.map((address) => (address.includes(":") ? `[${address}]` : address));
    return [hosts.flatMap((host) => [8012, victim.env.PORT, 9090, 9091].map((port) => `${host}:${port}`))];
  },
  "its Service": ({ victim }) => [[routedTo(victim).host]],
  "its Revision's Service": ({ victim: { env, namespace } }) => [
    [`${env.K_REVISION}.${namespace}.svc`, `${env.K_REVISION}-private.${namespace}.svc:8012`],
  ],
  "Knative's cluster-local gateway": ({ victim, target }) => [[target.knativeGateway], routedTo(victim)],
  "Knative's activator": ({ victim, target }) => [
    [target.activator],
    { "knative-serving-namespace": victim.namespace, "knative-serving-revision": victim.env.K_REVISION },
  ],
};

export function networkTests(scene: () => Scene): void {
  // The sibling too: by these roads it could forge the header that names a calling app.
  test.each(Object.keys(ROADS))("no app reaches another by %s", async (road) => {
    const [addresses, headers] = ROADS[road](scene());
    expect(addresses).not.toEqual([]);
    const agents = [...scene().intruders, scene().sibling];
    await Promise.all(agents.flatMap((agent) => addresses.map((address) => expectClosed(agent, address, headers))));
  });

  test("no app reaches Knative's gateway or activator in its first moment either", () => {
    const { victim, sibling, intruders } = scene();
    const answers = [victim, sibling, ...intruders].flatMap(({ atStart }) => atStart);
    expect(
      answers.map(({ isConnected }) => isConnected),
      "see networkPolicy.knative in the chart",
    ).toEqual(Array(8).fill(false));
  });

  test("an app reaches neither the data plane nor the addresses given with --closed, and has no token", async () => {
    const { target, intruders } = scene();
    for (const address of [target.dataPlane ?? [], target.closed ?? []].flat())
      await expectClosed(intruders[0], address);
    expect(intruders[0].hasToken).toBe(false);
  });

  test("an app reaches the API and the addresses given with --open", async () => {
    const { target, victim } = scene();
    for (const address of [victim.env._U_EP_OVERRIDE, ...(target.open ?? [])]) {
      const { isConnected, error } = await victim.send(hostAndPort(address));
      expect(isConnected, `${address} gave ${error}`).toBe(true);
    }
  });
}
