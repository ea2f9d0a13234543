import { toJson } from "@bufbuild/protobuf";
import { type Api, describePolicy } from "@flyte-apps/client";
import { appKey } from "@flyte-apps/shared";
import { RolloutPolicySchema } from "@flyte-apps/shared/api";
import { resolveId } from "../find-apps.ts";
import type { ClientFlags } from "../flags.ts";
import { isData, printData } from "../output.ts";
import { note, print } from "../terminal.ts";
import { type PolicyFlags, policyFromFlags } from "./policy-flags.ts";

export async function policy(api: Api, flags: ClientFlags & PolicyFlags & { clear?: boolean }, name: string) {
  const wanted = policyFromFlags(flags);
  const appId = await resolveId(api, flags, name);
  const changes = wanted || flags.clear;
  const { policy } = await (changes
    ? api.admin.setRolloutPolicy({ appId, policy: wanted })
    : api.admin.getRollout({ appId }));
  if (!policy) note(`${appKey(appId)} has no rollout policy, so a new version gets all traffic once it is ready.`);
  else if (changes) note(`From now on, deploys and restarts of ${appKey(appId)} follow this policy.`);
  if (isData(flags.output)) printData(flags.output, policy ? toJson(RolloutPolicySchema, policy) : {});
  else if (policy) print(describePolicy(policy));
}
