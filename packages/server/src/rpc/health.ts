import { setTimeout as sleep } from "node:timers/promises";
import type { DescService } from "@bufbuild/protobuf";
import { Code, ConnectError, type ServiceImpl } from "@connectrpc/connect";
import { quote, unavailable } from "@flyte-apps/shared";
import {
  type Health,
  HealthCheckResponse_ServingStatus as Serving,
} from "@flyte-apps/shared/gen/grpc/health/v1/health_pb";

const POLL_MS = 250;
/** Watch needs no token, so it must not be able to use up the streams of those who have one. */
const MAX_WATCHERS = 100;

export function healthService(services: DescService[], isReady: () => boolean): ServiceImpl<typeof Health> {
  let watchers = 0;
  function statusOf(service: string) {
    if (service !== "" && !services.some(({ typeName }) => typeName === service)) return Serving.SERVICE_UNKNOWN;
    return isReady() ? Serving.SERVING : Serving.NOT_SERVING;
  }
  return {
    check({ service }) {
      const status = statusOf(service);
      if (status === Serving.SERVICE_UNKNOWN) throw new ConnectError(`no service ${quote(service)}`, Code.NotFound);
      return { status };
    },
    async *watch({ service }, { signal }) {
      if (watchers >= MAX_WATCHERS) throw unavailable(`${MAX_WATCHERS} health watches are open; use Check`);
      watchers++;
      signal.addEventListener("abort", () => watchers--);
      for (let sent: Serving | undefined; ; await sleep(POLL_MS, undefined, { signal })) {
        if (statusOf(service) === sent) continue;
        sent = statusOf(service);
        yield { status: sent };
      }
    },
  };
}
