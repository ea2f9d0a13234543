import { create, type JsonObject } from "@bufbuild/protobuf";
import { Code, ConnectError, type HandlerContext } from "@connectrpc/connect";
import type { KService } from "@flyte-apps/kube";
import { codeName } from "@flyte-apps/server";
import {
  type App,
  type PlanResponse,
  PlanResponseSchema,
  PreconditionSchema,
  RefusalSchema,
} from "@flyte-apps/shared/api";
import { diffContent } from "../model/decide/diff.ts";
import { createIntent } from "../model/decide/intent.ts";
import { preconditionOf } from "../model/decide/precondition.ts";
import { readContent, tryReadContent } from "../model/stored/stored-app.ts";
import { ACTIONS, actorOf, type Backend } from "./call-context.ts";

const MAX_CHANGES_BYTES = 1024 * 1024;

/** Takes Create's own path with the cluster in dry-run mode, so the two cannot disagree. */
export async function plan({ writer }: Backend, app: App | undefined, context: HandlerContext): Promise<PlanResponse> {
  const response = create(PlanResponseSchema);
  try {
    const intent = createIntent(app, actorOf(context));
    const admitted = await writer.apply(intent, {
      signal: context.signal,
      dryRun: true,
      onDecided({ action, result, rollsPods }, current) {
        const diff = diffContent(
          current && tryReadContent(intent.id, current.metadata),
          readContent(intent.id, result.metadata),
          MAX_CHANGES_BYTES,
        );
        response.action = ACTIONS[action];
        response.precondition = create(PreconditionSchema, { state: preconditionOf(current) });
        response.rollsPods = rollsPods;
        Object.assign(response, diff);
        response.kservice = manifestOf(result);
      },
    });
    response.kservice = manifestOf(admitted.service);
  } catch (error) {
    if (!(error instanceof ConnectError) || ![Code.InvalidArgument, Code.FailedPrecondition].includes(error.code))
      throw error;
    response.refusal = create(RefusalSchema, { code: codeName(error), message: error.rawMessage });
  }
  return response;
}

function manifestOf({ metadata: { name, namespace, labels, annotations }, spec }: KService): JsonObject {
  const manifest = {
    apiVersion: "serving.knative.dev/v1",
    kind: "Service",
    metadata: { name, namespace, labels, annotations },
    spec,
  };
  // A Struct cannot hold undefined.
  return JSON.parse(JSON.stringify(manifest));
}
