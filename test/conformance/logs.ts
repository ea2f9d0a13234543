import { Code } from "@connectrpc/connect";
import { expect } from "vitest";
import { CRASH } from "../support/apps.ts";
import { collect } from "../support/client.ts";
import { ACTIVE, eventually, FAILED, type Scenario } from "./session.ts";

export function linesOf(messages) {
  return messages.flatMap(({ resp }) =>
    resp.case === "batches" ? resp.value.logs.flatMap((run) => run.structuredLines) : [],
  );
}

const textOf = (messages) => linesOf(messages).map(({ message }) => message);

export function logScenarios(scenario: Scenario): void {
  scenario(
    "logs start with the replicas and the last 1,000 lines, then follow, into a failing Revision too",
    async (api) => {
      const id = api.id("logs");
      const app = api.app(id);
      app.spec.appPayload.value.command[2] += ';for (let n = 1; n <= 1200; n++) console.log("line " + n)';
      await api.apps.create({ app });
      const active = await api.reach(id, ACTIVE);
      const openTail = () => collect((options) => api.logs.tailLogs({ target: { case: "appId", value: id } }, options));
      // An app can be ready before its node has stored all that it printed.
      {
        using early = openTail();
        await eventually(() => expect(textOf(early.messages)).toContain("listening as 1"));
      }
      using tail = openTail();
      await eventually(() => expect(textOf(tail.messages)).toContain("listening as 1"));
      expect(tail.messages[0].resp.value.replicas.map(({ name }) => name)).toEqual(
        (await api.replicas(id)).map(({ metadata }) => metadata.id.name),
      );
      expect(textOf(tail.messages)).toEqual([
        ...Array.from({ length: 999 }, (_, at) => `line ${at + 202}`),
        "listening as 1",
      ]);

      await api.call(active);
      await eventually(() => expect(textOf(tail.messages)).toContain("request /"));
      await api.deploy(id, { script: CRASH });
      await eventually(() => expect(textOf(tail.messages)).toContain("last words"));
      expect(textOf(tail.messages).filter((line) => line === "line 1200")).toHaveLength(1);
      const times = linesOf(tail.messages).map(
        ({ timestamp }) => timestamp.seconds * 10n ** 9n + BigInt(timestamp.nanos),
      );
      expect(times.every((time, at) => at === 0 || time > times[at - 1])).toBe(true);
    },
  );

  scenario("a crashed replica's last output can be read, by its own app only", async (api) => {
    const [id, other] = [api.id("crashed"), api.id("bystander")];
    await api.deploy(id, { script: CRASH });
    await api.deploy(other);
    await api.reach(id, FAILED);
    const [{ metadata }] = await api.replicas(id);
    const tailOf = (target) => collect((options) => api.logs.tailLogs({ target }, options));
    using tail = tailOf({ case: "replicaId", value: metadata.id });
    await eventually(() => expect(textOf(tail.messages)).toContain("last words"));
    expect(await tailOf({ case: "replicaId", value: { appId: other, name: metadata.id.name } }).ended).toMatchObject({
      code: Code.NotFound,
    });
    expect(await tailOf({ case: "appId", value: api.id("missing") }).ended).toMatchObject({ code: Code.NotFound });
  });
}
