import { verdictOf } from "@flyte-apps/shared/api";
import { expect, test } from "vitest";
import { eventually, FAILED } from "../conformance/session.ts";
import type { Scene } from "./scene.ts";

export function secretTests(scene: () => Scene): void {
  test("each app has its own tenant's secret", () => {
    const { victim, intruders } = scene();
    for (const { env, secret } of [victim, ...intruders]) expect(env.SECRET).toBe(secret);
  });

  test("an app that names another tenant's secret does not start", async () => {
    const { api, appOf, victim, intruders } = scene();
    for (const intruder of intruders) {
      const app = appOf(intruder, "thief", { secretName: victim.secretName });
      await api.apps.create({ app });
      await eventually(async () => {
        const missing = { deploymentStatus: FAILED, message: expect.stringContaining(victim.secretName) };
        expect(verdictOf(await api.get(app.metadata.id))).toMatchObject(missing);
      });
    }
  });
}
