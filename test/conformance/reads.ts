import { Code } from "@connectrpc/connect";
import { compressionGzip } from "@connectrpc/connect-node";
import { Filter_Function, phaseOf, Sort_Direction } from "@flyte-apps/shared/api";
import { expect } from "vitest";
import { collect, connect, PROTOCOLS } from "../support/client.ts";
import { ACTIVE, eventually, refusal, type Scenario, STOP } from "./session.ts";

/** A Watch's events as `kind name revision`. */
const summary = ({ event }) => {
  const { metadata } = event.value.app ?? event.value.updatedApp;
  return `${event.case} ${metadata.id.name} ${metadata.revision}`;
};

export function readScenarios(scenario: Scenario): void {
  scenario("Get finds an app by id under any org, and by URL", async (api) => {
    const id = api.id(`long-${"x".repeat(55)}`);
    const sent = api.app({ ...id, org: "acme" }, { ingress: {}, ...STOP });
    Object.assign(sent.metadata, {
      labels: { "any key": "any value, ünïcödé" },
      codeBundleUri: "s3://bucket/code.tgz",
    });
    const { app } = await api.apps.create({ app: sent });
    expect(await api.get({ ...id, org: "127" })).toMatchObject({
      metadata: { ...sent.metadata, revision: 1n },
      spec: { ingress: {} },
    });

    const byUrl = (publicUrl) => api.apps.get({ identifier: { case: "ingress", value: { publicUrl } } });
    expect((await byUrl(`${app.status.ingress.publicUrl}/docs`)).app.metadata.id).toEqual(app.metadata.id);
    await expect(byUrl("https://other.example.com")).rejects.toMatchObject({ code: Code.NotFound });
  });

  scenario("List pages, sorts, filters and counts", async (api) => {
    for (const name of ["b", "d", "a"]) await api.deploy(api.id(name), STOP);
    await api.deploy(api.id("c", { domain: "prod" }));
    const list = async (request, domain = "") => {
      const page = await api.apps.list({
        filterBy: { case: "project", value: { name: api.project, domain } },
        request,
        includeTotalCount: true,
      });
      return { ...page, names: page.apps.map(({ metadata }) => metadata.id.name) };
    };
    const first = await list({ limit: 2 });
    expect([first.names, first.totalCount]).toEqual([["a", "b"], 4n]);
    await api.apps.delete({ appId: api.id("b") });
    expect(await list({ limit: 2, token: first.token })).toMatchObject({ names: ["c", "d"], token: "" });

    expect((await list({}, "prod")).names).toEqual(["c"]);
    expect((await list({ sortByFields: [{ key: "updated_at", direction: Sort_Direction.DESCENDING }] })).names).toEqual(
      ["c", "a", "d"],
    );
    const filters = [{ field: "status_phase", function: Filter_Function.EQUAL, values: ["DEPLOYMENT_STATUS_STOPPED"] }];
    expect((await list({ filters })).names).toEqual(["a", "d"]);
    await expect(list({ token: "nonsense" })).rejects.toMatchObject(refusal(Code.InvalidArgument, "token"));
    await expect(list({ sortBy: { key: "colour" } })).rejects.toMatchObject(refusal(Code.InvalidArgument, "colour"));
  });

  scenario("a project's Watch starts with its apps and follows them, and no others", async (api) => {
    await api.deploy(api.id("old"), STOP);
    using watch = collect((options) =>
      api.apps.watch({ target: { case: "project", value: { name: api.project } } }, options),
    );
    const sees = (line) => eventually(() => expect(watch.messages.map(summary)).toContain(line));
    await sees("createEvent old 1");
    await api.deploy(api.id("foreign", { project: `${api.project}-x` }), STOP);
    await api.deploy(api.id("new"), STOP);
    await sees("createEvent new 1");
    await api.deploy(api.id("new"), { version: "2", ...STOP });
    await sees("updateEvent new 2");
    await api.apps.delete({ appId: api.id("old") });
    await sees("deleteEvent old 1");

    expect(watch.messages.map(summary).join()).not.toContain("foreign");
    const updates = watch.messages.filter(({ event }) => event.case === "updateEvent").map(({ event }) => event.value);
    expect(updates.find(({ updatedApp }) => updatedApp.metadata.revision === 2n).oldApp.metadata.revision).toBe(1n);
    for (const { oldApp, updatedApp } of updates) expect(updatedApp).not.toEqual(oldApp);
  });

  scenario("every protocol writes, reads and watches, with and without gzip", async (api) => {
    const id = api.id("protocols");
    await api.deploy(id);
    await api.reach(id, ACTIVE);
    for (const protocol of Object.keys(PROTOCOLS)) {
      for (const gzip of [{}, { sendCompression: compressionGzip, compressMinBytes: 0 }]) {
        const client = connect(api.target.url, { protocol, token: api.target.token, ...gzip });
        const profile = { shortDescription: `${protocol} ${Object.keys(gzip)}`.repeat(gzip.sendCompression ? 500 : 1) };
        await client.apps.update({ app: api.app(id, { profile }) });
        for (const _ of ["miss", "hit"]) expect((await client.get(id)).spec.profile).toMatchObject(profile);

        using watch = collect((options) => client.apps.watch({ target: { case: "appId", value: id } }, options));
        await eventually(() =>
          expect(watch.messages.slice(0, 2).map(({ event }) => event.case)).toEqual(["createEvent", "updateEvent"]),
        );
        expect(phaseOf(watch.messages[1].event.value.updatedApp)).toBe(ACTIVE);
        await expect(client.get(api.id("missing"))).rejects.toMatchObject({ code: Code.NotFound });
      }
    }
  });

  scenario("what is not served says so", async (api) => {
    await expect(api.apps.updateStatus({})).rejects.toMatchObject({ code: Code.Unimplemented });
    expect(await collect((options) => api.apps.lease({}, options)).ended).toMatchObject({ code: Code.Unimplemented });
    const response = await fetch(`${api.target.url}/flyteidl2.dataproxy.DataProxyService/UploadInputs`, {
      method: "POST",
    });
    expect(response.status).toBe(404);
  });
}
