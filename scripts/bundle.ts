import { bundle, PLANES } from "./bundler.ts";

await bundle(["flyte-apps", "cli", ...PLANES]);
