import { create, toBinary } from "@bufbuild/protobuf";
import { timestampFromMs, timestampMs } from "@bufbuild/protobuf/wkt";
import { type AppRecord, decodeApp } from "@flyte-apps/server";
import { appKey, checkId } from "@flyte-apps/shared";
import { AppSchema, Status_DeploymentStatus as Phase } from "@flyte-apps/shared/api";
import type { Placement } from "@flyte-apps/shared/gen/flyteapps/internal/v1/hub_pb";
import type { Member } from "./member.ts";

// What only a hub knows of an app goes in front of its status message, which every client shows.

/** Programs can tell such an app by its `status.lease_expiration`. */
export function asLastSeen(record: AppRecord, member: Member): AppRecord {
  return withRemark(record, `As last seen: ${member.silenceInWords}.`, member.heardAt);
}

export function asDisputed(record: AppRecord, holders: Member[]): AppRecord {
  return withRemark(record, `This is the app on ${record.cluster}, but ${disputeInWords(holders)}.`);
}

export function disputeInWords(holders: Member[]): string {
  const names = new Intl.ListFormat("en").format(holders.map(({ name }) => name));
  return `the clusters ${names} each have an app with this id; delete all but one, with --cluster`;
}

/** Stands for an app that was created just before its cluster was cut off, and that no hub has seen. */
export function asPlaced({ appId, cluster, placedAt }: Placement): AppRecord {
  const { project, domain, name } = checkId(appId, "app_id");
  const phase = Phase.ASSIGNED;
  const message = "It was sent to that cluster, which has not reported on it.";
  const conditions = [{ deploymentStatus: phase, message, lastTransitionTime: placedAt }];
  const status = { assignedCluster: cluster, createdAt: placedAt, lastUpdatedAt: placedAt, conditions };
  const bytes = toBinary(AppSchema, create(AppSchema, { metadata: { id: appId }, status }));
  const time = placedAt ? timestampMs(placedAt) : 0;
  const listed = { createdAt: time, updatedAt: time, phase, createdBy: "", artifacts: undefined };
  return { project, domain, name, key: appKey({ project, domain, name }), uid: "", cluster, bytes, ...listed };
}

function withRemark(record: AppRecord, remark: string, heardAt?: number): AppRecord {
  const { bytes, ...rest } = record;
  return Object.assign(new MarkedBytes(bytes, remark, heardAt), rest, { remark });
}

/**
 * A whole cluster's apps are marked at once, and few of them are read, so each is encoded only then. A getter in an
 * object literal would do the same, but makes every field of the record slow to read.
 */
class MarkedBytes {
  readonly #remark: string;
  readonly #heardAt: number | undefined;
  #bytes: Uint8Array;
  #isMarked = false;

  constructor(bytes: Uint8Array, remark: string, heardAt: number | undefined) {
    this.#bytes = bytes;
    this.#remark = remark;
    this.#heardAt = heardAt;
  }

  get bytes(): Uint8Array {
    if (this.#isMarked) return this.#bytes;
    const app = decodeApp(this.#bytes);
    const verdict = app.status?.conditions.at(-1);
    if (verdict) verdict.message = `${this.#remark} ${verdict.message}`.trim();
    if (app.status && this.#heardAt !== undefined) app.status.leaseExpiration = timestampFromMs(this.#heardAt);
    this.#bytes = toBinary(AppSchema, app).slice();
    this.#isMarked = true;
    return this.#bytes;
  }
}
