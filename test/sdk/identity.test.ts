import { afterAll, expect, test } from "vitest";
import { stoppedApp } from "../support/access.ts";
import { connect } from "../support/client.ts";
import { launchDev } from "../support/servers.ts";
import { commandLines } from "./command-lines.ts";
import { SCOPE, startSdk } from "./sdk.ts";

const dev = await launchDev();
const sdk = await startSdk(dev.url);
afterAll(() => Promise.all([dev.stop(), sdk.close()]));

test("on an open server, the caller is anonymous and every app is theirs", async () => {
  await connect(dev.url).apps.create({ app: stoppedApp({ ...SCOPE, name: "anyones" }) });
  const connection = `--endpoint ${new URL(dev.url).host} --insecure`;
  const commands = [
    "whoami",
    "get project",
    "get project --archived",
    `get project ${SCOPE.project}`,
    `get app --only-mine --project ${SCOPE.project} --domain ${SCOPE.domain}`,
  ];
  const [whoami, projects, archived, project, apps] = await commandLines(sdk, connection, commands).outputs;
  const { subject, name } = JSON.parse(whoami);
  expect([subject, name]).toEqual([undefined, "anonymous"]);
  expect(projects).toContain(SCOPE.project);
  expect(archived).not.toContain(SCOPE.project);
  expect(project).toContain("PROJECT_STATE_ACTIVE");
  expect(apps).toContain("anyones");
  expect(sdk.strays).toEqual([]);
});
