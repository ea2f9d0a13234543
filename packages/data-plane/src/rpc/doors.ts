import { Code, ConnectError, type ConnectRouter, type Interceptor } from "@connectrpc/connect";
import {
  bearerToken,
  createRpcHandler,
  formatPosition,
  INTERNAL_HEADER,
  INTERNAL_PREFIX,
  inProcessTransport,
  type RpcOptions,
  tokenDigest,
} from "@flyte-apps/server";
import { SetupError } from "@flyte-apps/shared";
import type { DataPlaneContext } from "../config.ts";
import type { ClusterView } from "../index/cluster-view.ts";

interface Routes {
  /** What a hub may ask of any of its clusters. */
  forHubs(router: ConnectRouter): void;
  /** What only this cluster's own control planes may ask. */
  forOwn(router: ConnectRouter): void;
}

/** The ways into a data plane: one for its own control planes, and one for a hub's, each with a token of its own. */
export function openDoors(serverContext: DataPlaneContext, view: ClusterView, token: string, routes: Routes) {
  const { link } = serverContext.config.internalApps;
  if (link?.token === token) throw new SetupError("internalApps.link.token: must differ from apps.internalToken");
  const shared = { plane: "data", prefix: INTERNAL_PREFIX, interceptors: [reportPosition(view)] };
  const own: RpcOptions = {
    ...shared,
    authenticate: requireToken(token, "apps.internalToken"),
    routes(router) {
      routes.forHubs(router);
      routes.forOwn(router);
    },
  };
  return {
    handle: createRpcHandler(serverContext, own),
    transport: inProcessTransport(serverContext, own),
    link: link && {
      port: link.port,
      tls: { certFile: link.certFile, keyFile: link.keyFile, setting: "internalApps.link" },
      handle: createRpcHandler(serverContext, {
        ...shared,
        authenticate: requireToken(link.token, "internalApps.link.token"),
        routes: routes.forHubs,
      }),
    },
  };
}

function requireToken(token: string, setting: string): RpcOptions["authenticate"] {
  const digest = tokenDigest(token);
  return ({ requestHeader }) => {
    if (tokenDigest(bearerToken(requestHeader.get("authorization")) ?? "") === digest) return;
    throw new ConnectError(`the data plane takes calls only with ${setting}`, Code.Unauthenticated);
  };
}

/** Tells the control plane which state answered a call. A NotFound says as much about it as an app does. */
function reportPosition(view: ClusterView): Interceptor {
  return (next) => async (request) => {
    if (request.stream) return next(request);
    const header = () => formatPosition(view.promised);
    try {
      const response = await next(request);
      response.header.set(INTERNAL_HEADER.position, header());
      return response;
    } catch (error) {
      if (!(error instanceof ConnectError)) throw error;
      throw new ConnectError(error.rawMessage, error.code, { [INTERNAL_HEADER.position]: header() });
    }
  };
}
