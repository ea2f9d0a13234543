import { once } from "node:events";
import type { IncomingMessage, ServerResponse } from "node:http";
import { Agent, createServer, request as send } from "node:https";
import type { AddressInfo } from "node:net";
import { pipeline } from "node:stream";
import type { KubeApi } from "../../support/kube-api.ts";
import { startLink } from "./link.ts";

/** Returns true if it took the request, which then never reaches the API server. */
export type Intercept = (request: IncomingMessage, response: ServerResponse) => boolean;

/** One data plane's way to the API server. */
export async function startApiProxy(kube: KubeApi) {
  const agent = new Agent({ ca: kube.ca, keepAlive: true });
  const server = createServer({ ...kube.tls, keepAliveTimeout: 60_000 }, (request, response) => {
    if (proxy.intercept?.(request, response)) return;
    const { method, headers, url = "" } = request;
    const onward = send(kube.url + url, { method, headers, agent }, (answer) => {
      response.writeHead(answer.statusCode, answer.headers).flushHeaders();
      pipeline(answer, response, () => {});
      answer.on("data", (chunk) => {
        if (/\/services\?.*watch=true/.test(url) && chunk.includes('"code":410')) proxy.expiredWatches++;
      });
    });
    response.on("close", () => response.writableFinished || onward.destroy());
    request.pipe(onward).on("error", () => response.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const link = await startLink([(server.address() as AddressInfo).port]);

  const proxy = {
    link,
    kubeconfig: kube.kubeconfigFor({ server: `https://127.0.0.1:${link.port}` }),
    intercept: undefined as Intercept | undefined,
    /** Watches of KServices that the API server ended with 410. */
    expiredWatches: 0,
    close() {
      link.close();
      server.close();
      agent.destroy();
    },
  };
  return proxy;
}
