import type { CallOptions } from "@connectrpc/connect";
import { isRecord, Reach, RIGHTS_CLAIM } from "@flyte-apps/shared";
import type { Api } from "./api.ts";

/** Where the caller may write. This only says what to offer, so a server that does not tell is taken to allow all. */
export async function writableBy(api: Api, options?: CallOptions): Promise<Reach> {
  const rights = (await api.identity.userInfo({}, options)).additionalClaims?.[RIGHTS_CLAIM];
  return isRecord(rights) && Array.isArray(rights.write) ? new Reach(rights.write.map(String)) : Reach.EVERYWHERE;
}
