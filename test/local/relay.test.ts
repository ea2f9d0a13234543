import { expect, onTestFinished, test } from "vitest";
import { outcomeOf, PATIENCE } from "../support/access.ts";
import { collect, connect } from "../support/client.ts";
import { fakeDataPlane, startControlPlaneOn } from "../support/fake-data-plane.ts";
import { GET_PATH, postJson } from "../support/raw-http.ts";
import { startRelay } from "../support/relay.ts";

const TOKEN = "the-token-behind-the-relay";
const ID = { project: "p", domain: "d", name: "web" };

async function closedServer() {
  const dataPlane = fakeDataPlane();
  dataPlane.put(ID);
  const server = await startControlPlaneOn(dataPlane, {
    auth: { tokens: [{ subject: "alice", token: TOKEN, projects: ["p"] }] },
  });
  onTestFinished(server.close);
  return { ...server, dataPlane };
}

test("calls and streams through the relay have the token's rights, and say so when the server is gone", async () => {
  const server = await closedServer();
  const api = connect(await startRelay(server.url, TOKEN));
  expect((await api.get(ID)).metadata.id).toMatchObject(ID);
  expect(await outcomeOf(() => api.get({ ...ID, project: "other" }))).toBe("permission_denied");
  using watch = collect((options) => api.apps.watch({}, options));
  await expect.poll(() => watch.messages.length, PATIENCE).toBe(1);
  server.dataPlane.put({ ...ID, name: "later" });
  await expect.poll(() => watch.messages.length, PATIENCE).toBe(2);

  await server.close();
  await expect(api.get(ID)).rejects.toThrow(`[unavailable] the relay cannot call ${server.url}`);
});

test("no web page can use the relay", async () => {
  const url = await startRelay((await closedServer()).url, TOKEN);
  const statusWith = async (headers) => (await postJson(url + GET_PATH, { appId: ID }, headers)).status;
  expect(await statusWith({})).toBe(200);
  expect(await statusWith({ origin: "https://example.test" })).toBe(403);
  expect(await statusWith({ host: "example.test" })).toBe(403);
});

test.each(["", "a-token-that-is-not-valid"])("the relay does not start with the token %j", async (token) => {
  await expect(startRelay((await closedServer()).url, token)).rejects.toThrow("give a valid token with --token");
});
