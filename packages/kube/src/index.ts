export * from "./cluster.ts";
export { Informer } from "./informer.ts";
export * from "./kinds.ts";
export * from "./knative-keys.ts";
export * from "./names.ts";
export * from "./namespace-objects.ts";
export * from "./objects.ts";
export * from "./request-figures.ts";
export { WorkQueue } from "./work-queue.ts";
