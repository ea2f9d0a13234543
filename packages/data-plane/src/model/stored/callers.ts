import { Code, ConnectError } from "@connectrpc/connect";
import type { KService } from "@flyte-apps/kube";
import { type AppName, appKey } from "@flyte-apps/shared";
import { z } from "zod";
import { hasRoomForRollout, readJson } from "./annotations.ts";
import { patched } from "./key-patch.ts";
import { FLYTE_APPS_KEYS } from "./names.ts";

/** Knative copies a KService's annotations to other objects, and every control plane holds the list in memory. */
export const MAX_CALLERS = 50;

const callersSchema = z.array(z.string().regex(/^[a-z0-9-]+\/[a-z0-9-]+\/[a-z0-9-]+$/i));

/** The apps of other tenants that may call this one, by `appKey`. A damaged list admits nobody. */
export function callersOf({ metadata }: KService): string[] {
  return readJson(metadata, FLYTE_APPS_KEYS.callers, callersSchema) ?? [];
}

/** A merge patch, or none if there is nothing to change. */
export function callersPatch(service: KService, add: AppName[], remove: AppName[]): object | undefined {
  const { resourceVersion, annotations } = service.metadata;
  const callers = new Set([...callersOf(service), ...add.map(appKey)]).difference(new Set(remove.map(appKey)));
  const text = callers.size > 0 ? JSON.stringify([...callers].sort()) : undefined;
  if (text === annotations?.[FLYTE_APPS_KEYS.callers]) return undefined;
  const keys = { [FLYTE_APPS_KEYS.callers]: text ?? null };
  if (add.length > 0 && callers.size > MAX_CALLERS)
    throw refusal(`an app can admit at most ${MAX_CALLERS} apps of other tenants, and this would make ${callers.size}`);
  if (add.length > 0 && !hasRoomForRollout(patched(annotations, keys)))
    throw refusal("the app's spec is so large that there is no room to store more callers beside it");
  return { metadata: { resourceVersion, annotations: keys } };
}

function refusal(message: string): ConnectError {
  return new ConnectError(message, Code.FailedPrecondition);
}
