import { conformanceSuite } from "./suite.ts";

conformanceSuite(() => JSON.parse(process.env.CONFORMANCE_TARGET));
