import type { HandlerContext, ServiceImpl } from "@connectrpc/connect";
import type { KService } from "@flyte-apps/kube";
import { type AppName, checkId } from "@flyte-apps/shared";
import type { App, AppAdminService, DeployRequest, Identifier, PlanRequest } from "@flyte-apps/shared/api";
import type { Sources } from "../figures/compare.ts";
import { unreadable } from "../model/app-errors.ts";
import type { Decision } from "../model/decide/decision.ts";
import { checkReason, createIntent, type Intent } from "../model/decide/intent.ts";
import { checkedPolicy, policyMessage } from "../model/rollout/policy-message.ts";
import { abortPatch, policyPatch, promotePatch } from "../model/rollout/steer.ts";
import { readApp } from "../model/status/read-app.ts";
import type { Workload } from "../model/status/workload.ts";
import { isPlain, keptPolicy } from "../model/stored/rollout-policy.ts";
import { readContent, UnreadableApp } from "../model/stored/stored-app.ts";
import { ACTIONS, actorOf, type Backend } from "./call-context.ts";

export interface RolloutBackend extends Backend {
  figures: Sources;
}

export function deployIntent({ app, rollout, makePublic }: DeployRequest | PlanRequest, actor: string): Intent {
  return { ...createIntent(app, actor), makesPublic: makePublic, rollout: checkedPolicy(rollout, "rollout") };
}

/** What Plan, Deploy and Rollback all say of a decision. */
export function reportOn({ action, rollout, warnings = [] }: Decision, earlierWarnings: string[]) {
  const policy = rollout && !isPlain(rollout.policy) ? rollout.policy : undefined;
  return { action: ACTIONS[action], rollout: policyMessage(policy), warnings: [...earlierWarnings, ...warnings] };
}

export async function writeAndReport(backend: Backend, intent: Intent, warnings: string[], { signal }: HandlerContext) {
  const applying = backend.writer.apply(intent, { signal });
  const app = await appAfter(
    backend,
    intent.id,
    applying.then(({ service }) => service),
  );
  return { app, ...reportOn((await applying).decision, warnings) };
}

async function appAfter({ index, settings }: Backend, id: AppName, writing: Promise<KService>): Promise<App> {
  try {
    const service = await writing;
    return readApp(readContent(id, service.metadata), index.view.workload(service), settings);
  } catch (error) {
    throw error instanceof UnreadableApp ? unreadable(id, error.message) : error;
  }
}

export function steeringCalls(
  backend: Backend,
): Pick<ServiceImpl<typeof AppAdminService>, "promote" | "abort" | "setRolloutPolicy"> {
  async function steer(
    appId: Identifier | undefined,
    { signal }: HandlerContext,
    patchFor: (workload: Workload) => object | undefined,
  ) {
    const id = checkId(appId, "app_id");
    return { app: await appAfter(backend, id, backend.writer.patch(id, patchFor, signal)) };
  }

  return {
    promote: ({ appId, revision, skipCanary }, context) =>
      steer(appId, context, (workload) => promotePatch(workload, revision, skipCanary)),

    abort({ appId, revision, reason }, context) {
      checkReason(reason);
      return steer(appId, context, (workload) => abortPatch(workload, revision, actorOf(context), reason, Date.now()));
    },

    async setRolloutPolicy({ appId, policy: message }, { signal }) {
      const policy = checkedPolicy(message, "policy") ?? {};
      const service = await backend.writer.patch(
        checkId(appId, "app_id"),
        (workload) => policyPatch(workload, policy),
        signal,
      );
      return { policy: policyMessage(keptPolicy(service)) };
    },
  };
}
