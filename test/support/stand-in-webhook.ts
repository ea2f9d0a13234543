import type { IncomingMessage, ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import { ClusterError, type KService } from "@flyte-apps/kube";
import { type Admit, CREATOR, MUTATION_WEBHOOK, VALIDATION_WEBHOOK } from "@flyte-apps/local-cluster";

export const WEBHOOKS = [
  { kind: "MutatingWebhookConfiguration", name: MUTATION_WEBHOOK, path: "/mutate" },
  { kind: "ValidatingWebhookConfiguration", name: VALIDATION_WEBHOOK, path: "/validate" },
];

interface Review {
  uid: string;
  object: KService;
  oldObject: KService | null;
  dryRun: boolean;
  userInfo: { username: string };
}

export function webhookConfiguration(
  { kind, name, path }: (typeof WEBHOOKS)[number],
  served: { names: string[]; prefix: string },
  origin: string,
  ca: string,
) {
  const isServed = `request.namespace in ${JSON.stringify(served.names)} || request.namespace.startsWith("${served.prefix}")`;
  const webhook = {
    name,
    admissionReviewVersions: ["v1"],
    sideEffects: "None",
    clientConfig: { url: origin + path, caBundle: btoa(ca) },
    matchConditions: [{ name: "served", expression: isServed }],
    rules: [
      {
        apiGroups: ["serving.knative.dev"],
        apiVersions: ["v1"],
        resources: ["services"],
        operations: ["CREATE", "UPDATE"],
      },
    ],
  };
  return {
    apiVersion: "admissionregistration.k8s.io/v1",
    kind,
    metadata: { name: `stand-in-${served.names[0]}` },
    webhooks: [webhook],
  };
}

export async function answerReview(admit: Admit, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const { request: review, ...type } = (await json(request)) as { request: Review };
  const verdict = request.url?.startsWith("/mutate") ? nameCreator(review) : validate(admit, review);
  response.setHeader("content-type", "application/json");
  response.end(JSON.stringify({ ...type, response: { uid: review.uid, ...verdict } }));
}

function nameCreator({ object, oldObject, userInfo }: Review) {
  if (oldObject) return { allowed: true };
  const value = { ...object.metadata.annotations, [CREATOR]: userInfo.username };
  const patch = Buffer.from(JSON.stringify([{ op: "add", path: "/metadata/annotations", value }]));
  return { allowed: true, patchType: "JSONPatch", patch: patch.toString("base64") };
}

function validate(admit: Admit, { object, oldObject, dryRun }: Review) {
  try {
    admit(object, oldObject ?? undefined, { dryRun });
    return { allowed: true };
  } catch (error) {
    if (!(error instanceof ClusterError)) throw error;
    // The API server puts this preamble back.
    const message = error.message.replace(/^admission webhook .*? denied the request: /, "");
    return { allowed: false, status: { code: error.status, reason: "BadRequest", message } };
  }
}
