import { toJsonString } from "@bufbuild/protobuf";
import { GetResponseSchema } from "@flyte-apps/shared/api";
import { idOf } from "./fleet.ts";
import { getRate, getRequests, pin, SERVER_CORE, startHelper } from "./processes.ts";
import { compare, report } from "./stats.ts";

const TOKEN = "a-token-for-the-benchmark";

export async function cachedGet({ large }): Promise<void> {
  const open = await large.addControlPlane();
  const guarded = await large.addControlPlane({
    auth: { tokens: [{ subject: "bench", token: TOKEN, projects: ["bench"] }] },
  });
  const answer = await open.apps.get({ identifier: { case: "appId", value: idOf(0) } });
  const bare = await startHelper("bare", toJsonString(GetResponseSchema, answer), SERVER_CORE);
  for (const { pid } of [open, guarded]) pin(pid, SERVER_CORE);

  const { binary, json, gzip, grpc } = getRequests(idOf(0));
  const withToken = { ...binary, headers: { ...binary.headers, authorization: `Bearer ${TOKEN}` } };
  for (const [name, plane, request, bareRequest, target] of [
    ["Connect binary", open, binary, binary, 0.85],
    ["Connect JSON", open, json, json, 0.85],
    ["gzipped requests", open, gzip, gzip],
    ["with a bearer token", guarded, withToken, withToken],
    ["gRPC, against bare binary", open, grpc, binary],
  ]) {
    const [ratio, ours, theirs] = await compare(
      target ? 15 : 7,
      () => getRate(plane.port, request),
      () => getRate(bare.first.port, bareRequest),
    );
    const figure = `${ratio.toFixed(2)} of bare (${ours} and ${theirs} a second)`;
    report(`Cached Get, ${name}`, figure, target && `at least ${target}`, target && ratio >= target);
  }
  bare.child.disconnect();
  await Promise.all([open.stop(), guarded.stop()]);
}
