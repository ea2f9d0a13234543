// What the command line and the console both do with the API. It needs nothing of Node.js or of a page.
export * from "./api.ts";
export * from "./app-facts.ts";
export * from "./edit/app-text.ts";
export * from "./edit/apply-edits.ts";
export * from "./edit/hidden-env.ts";
export * from "./edit/merge.ts";
export * from "./edit/start-of-edit.ts";
export * from "./login/bearer.ts";
export * from "./rollouts/policy.ts";
export * from "./rollouts/rollout-words.ts";
export * from "./rollouts/version-words.ts";
export * from "./secrets.ts";
export * from "./streams/await-rollout.ts";
export * from "./streams/logs.ts";
export * from "./streams/watch.ts";
export * from "./writes/outcome.ts";
export * from "./writes/write-app.ts";
