import { afterAll, afterEach, expect } from "vitest";
import { connect } from "../support/client.ts";
import { launchDev } from "../support/servers.ts";
import { SCOPE, startSdk } from "./sdk.ts";

/** The server at SDK_TEST_URL, or else a `dev` of this file's own, with the SDK pointed at it. */
export async function useTarget() {
  const { SDK_TEST_URL, SDK_TEST_IMAGE } = process.env;
  if (SDK_TEST_URL && !SDK_TEST_IMAGE)
    throw new Error("SDK_TEST_URL needs SDK_TEST_IMAGE, an image with `node` on its PATH");
  const dev = SDK_TEST_URL ? undefined : await launchDev();
  const url = dev?.url ?? SDK_TEST_URL ?? "";
  const [api, sdk] = [connect(url), await startSdk(url)];
  afterEach(() => expect(sdk.strays.splice(0), "calls to other hosts").toEqual([]));
  afterAll(async () => {
    const filterBy = { case: "project", value: { name: SCOPE.project } } as const;
    for (const { metadata } of (await api.apps.list({ filterBy })).apps) await api.apps.delete({ appId: metadata?.id });
    sdk.close();
    await dev?.stop();
  });
  return { api, sdk };
}
