import { create, type MessageInitShape, toBinary } from "@bufbuild/protobuf";
import { type Version, VersionSchema } from "@flyte-apps/shared/api";
import { diffContent } from "../model/decide/diff.ts";
import type { Content } from "../model/stored/stored-app.ts";

/** gRPC clients take 4 MiB by default. Twenty versions of the largest size leave about 150 KiB of it for changes. */
const MAX_ANSWER_BYTES = 4 * 1024 * 1024 - 4096;

/** Adds how each version differs from the one before. They share the room that is left in the answer equally. */
export function withChanges(
  versions: (Omit<MessageInitShape<typeof VersionSchema>, "$typeName"> & { app: Content })[],
): Version[] {
  const messages = versions.map((version) => create(VersionSchema, version));
  const taken = messages.reduce((sum, message) => sum + toBinary(VersionSchema, message).length, 0);
  const maxBytes = (MAX_ANSWER_BYTES - taken) / (versions.length - 1);
  return messages.map((message, at) => {
    const [after, before] = [versions[at], versions[at + 1]];
    return after && before ? { ...message, ...diffContent(before.app, after.app, maxBytes) } : message;
  });
}
