import { EventEmitter, on, once } from "node:events";
import { createServer } from "node:http";
import { create } from "@bufbuild/protobuf";
import { Code, ConnectError } from "@connectrpc/connect";
import { connectNodeAdapter } from "@connectrpc/connect-node";
import { createLogger } from "@flyte-apps/server";
import { AppSchema, AppService, IdentityService, Status_DeploymentStatus as Phase } from "@flyte-apps/shared/api";
import { onTestFinished } from "vitest";
import { consoleHandler } from "../../packages/console/src/index.ts";

const PREFIX = "/behind/a/proxy";
const page = consoleHandler({ logger: createLogger("error") });

export function listedApp(name: string, { project = "demo", phase = Phase.ACTIVE } = {}) {
  return create(AppSchema, {
    metadata: { id: { project, domain: "dev", name } },
    spec: { appPayload: { case: "container", value: { image: `registry.example/${name}:1` } } },
    status: { conditions: [{ deploymentStatus: phase }] },
  });
}

/** The console under a path, with a Watch that the test steers through the returned object. */
export async function mockServer(apps) {
  const events = new EventEmitter();
  const mock = {
    url: "",
    apps,
    down: false,
    token: "",
    subject: "mia",
    /** Requests get no answer. */
    hangs: false,
    /** Watch sends nothing until this resolves. */
    held: Promise.resolve(),
    watches: 0,
    send: (event) => events.emit("event", event),
    cut: () => server.closeAllConnections(),
  };
  const admit = ({ requestHeader }) => {
    if (mock.token && requestHeader.get("authorization") !== `Bearer ${mock.token}`)
      throw new ConnectError("the token has expired", Code.Unauthenticated);
    if (mock.down) throw new ConnectError("the data plane is away", Code.Unavailable);
  };
  const api = connectNodeAdapter({
    routes: (router) =>
      router
        .service(IdentityService, {
          userInfo(_request, context) {
            admit(context);
            return { subject: mock.subject };
          },
        })
        .service(AppService, {
          async *watch(_request, context) {
            admit(context);
            const { signal } = context;
            mock.watches++;
            signal.addEventListener("abort", () => mock.watches--);
            const live = on(events, "event", { signal });
            await mock.held;
            for (const app of mock.apps) yield { event: { case: "createEvent", value: { app } } };
            yield {};
            for await (const [event] of live) yield { event };
          },
        }),
  });
  const server = createServer((request, response) => {
    if (mock.hangs) return;
    if (!request.url.startsWith(PREFIX)) return response.writeHead(404).end();
    request.url = request.url.slice(PREFIX.length);
    return page(request, response) || api(request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const heartbeats = setInterval(() => mock.send(undefined), 1000);
  onTestFinished(() => {
    clearInterval(heartbeats);
    server.close().closeAllConnections();
  });
  mock.url = `http://127.0.0.1:${server.address().port}${PREFIX}/`;
  return mock;
}
