import { isolationSuite } from "./suite.ts";

const { parts, ...target } = JSON.parse(process.env.ISOLATION_TARGET);

isolationSuite(() => target, parts);
