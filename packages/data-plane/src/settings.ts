import type { Config } from "@flyte-apps/shared";

export type Settings = Config["internalApps"];
