import { setTimeout as sleep } from "node:timers/promises";
import type { DescService } from "@bufbuild/protobuf";
import { Code, ConnectError, type ServiceImpl } from "@connectrpc/connect";
import { quote } from "../errors.ts";
import { type Health, HealthCheckResponse_ServingStatus as Serving } from "../gen/grpc/health/v1/health_pb.ts";

const POLL_MS = 250;

export function healthService(services: DescService[], isReady: () => boolean): ServiceImpl<typeof Health> {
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
      for (let sent: Serving | undefined; ; await sleep(POLL_MS, undefined, { signal })) {
        if (statusOf(service) === sent) continue;
        sent = statusOf(service);
        yield { status: sent };
      }
    },
  };
}
