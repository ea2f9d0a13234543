import { renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Code } from "@connectrpc/connect";
import { expect, onTestFinished, test } from "vitest";
import { outcomeOf, PATIENCE } from "../support/access.ts";
import { collect, connect } from "../support/client.ts";
import { fakeDataPlane, startControlPlaneOn } from "../support/fake-data-plane.ts";
import { scratchFolder } from "../support/servers.ts";

const ID = { project: "p", domain: "d", name: "web" };
const tokenOf = (subject) => `the-static-token-of-${subject}`;
const entry = (subject, rest = "") => `- { subject: ${subject}, token: ${tokenOf(subject)}, ${rest} }\n`;

function tokenFile(content) {
  const path = join(scratchFolder(), "tokens");
  const write = (text) => {
    if (text === undefined) return rmSync(path, { force: true });
    writeFileSync(`${path}.new`, text);
    renameSync(`${path}.new`, path);
  };
  write(content);
  return { path, write };
}

async function serverWith(...files) {
  const dataPlane = fakeDataPlane();
  dataPlane.put(ID);
  const server = await startControlPlaneOn(dataPlane, { auth: { tokenFiles: files.map(({ path }) => path) } });
  onTestFinished(server.close);
  const as = (subject) => connect(server.url, { token: tokenOf(subject) });
  return {
    get: (subject) => outcomeOf((options) => as(subject).get(ID, options)),
    async watch(subject) {
      const stream = collect((options) => as(subject).apps.watch({}, options));
      onTestFinished(() => stream[Symbol.dispose]());
      await expect.poll(() => stream.messages.length, PATIENCE).toBeGreaterThan(0);
      return stream;
    },
    dataPlane,
  };
}

test("tokens are added, narrowed and withdrawn with no restart, and only their own streams end", async () => {
  const file = tokenFile(entry("kept") + entry("narrowed") + entry("withdrawn"));
  const { get, watch, dataPlane } = await serverWith(file);
  const [kept, ...others] = await Promise.all(["kept", "narrowed", "withdrawn"].map(watch));
  expect([await get("withdrawn"), await get("added")]).toEqual(["ok", "unauthenticated"]);

  file.write(entry("added") + entry("kept") + entry("narrowed", "projects: [other]"));
  for (const { ended } of others) expect(await ended).toMatchObject({ code: Code.Unauthenticated });
  const outcomes = await Promise.all(["added", "kept", "narrowed", "withdrawn"].map(get));
  expect(outcomes).toEqual(["ok", "ok", "permission_denied", "unauthenticated"]);
  const seen = kept.messages.length;
  dataPlane.put({ ...ID, name: "later" });
  await expect.poll(() => kept.messages.length, PATIENCE).toBeGreaterThan(seen);
});

test("a token that loses a domain has its streams ended, and keeps the other domain", async () => {
  const file = tokenFile(entry("ci", "projects: [p/d, p/other]") + entry("ops", "projects: [p]"));
  const { get, watch } = await serverWith(file);
  const streams = await Promise.all(["ci", "ops"].map(watch));
  file.write(entry("ci", "projects: [p/d:call, p/other]") + entry("ops", "projects: [p/d]"));
  for (const { ended } of streams) expect(await ended).toMatchObject({ code: Code.Unauthenticated });
  expect([await get("ci"), await get("ops")]).toEqual(["permission_denied", "ok"]);
});

const BAD_FILES = [
  ["is missing", undefined, /ENOENT/],
  ["is empty", "\n", /tokens: is empty/],
  ["is cut short", entry("ci").slice(0, -6), /tokens: .*line 1/],
  ["is no list", tokenOf("ci"), /must be a list/],
  ["has an empty limit", entry("ci", "projects: "), /\[0\].projects: is empty/],
  ["has a mistyped limit", entry("ci", "project: [a]"), /\[0\].project: unknown key/],
  ["has an empty domain", entry("ci", "projects: [p/]"), /\[0\].projects\[0\]: must be PROJECT or PROJECT\/DOMAIN/],
  ["has a token twice", entry("ci") + entry("ci", "readOnly: true"), /\[1\].token: is given twice/],
];

test("a bad file grants nothing until it is mended, and leaves the other files alone", async () => {
  const subjects = BAD_FILES.map((_, index) => `ci${index}`);
  const files = subjects.map((subject) => tokenFile(entry(subject)));
  const { get } = await serverWith(tokenFile(entry("admin")), ...files);
  const untilAll = (outcome) =>
    expect.poll(() => Promise.all(subjects.map(get)), PATIENCE).toEqual(subjects.map(() => outcome));
  await untilAll("ok");
  for (const [index, [, content]] of BAD_FILES.entries()) files[index].write(content?.replaceAll("-ci", `-ci${index}`));
  await untilAll("unauthenticated");
  expect(await get("admin")).toBe("ok");
  for (const [index, subject] of subjects.entries()) files[index].write(entry(subject));
  await untilAll("ok");
});

test.each(BAD_FILES)("a server whose only file %s does not start, and quotes no token", async (_, content, message) => {
  const error = await serverWith(tokenFile(content)).catch((error) => error);
  expect(error.message).toMatch(message);
  expect(error.message).not.toContain(tokenOf("ci").slice(0, -3));
});

test("a token that two files give grants nothing, as either one's rights may be meant", async () => {
  const { get } = await serverWith(tokenFile(entry("ci") + entry("admin")), tokenFile(entry("ci", "projects: []")));
  expect([await get("ci"), await get("admin")]).toEqual(["unauthenticated", "ok"]);
});
