export { PROBE_HANDLERS } from "./knative-rules.ts";
export { type Path, type PodPartListener, readPodPart } from "./read-pod-part.ts";
