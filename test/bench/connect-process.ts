// The yardstick for calls off the fast path: connect-node as it comes, answering Get with a ready message.
import { createServer } from "node:http";
import { fromJsonString } from "@bufbuild/protobuf";
import { connectNodeAdapter } from "@connectrpc/connect-node";
import { AppService, GetResponseSchema } from "@flyte-apps/shared/api";

const answer = fromJsonString(GetResponseSchema, process.argv[2]);
const server = createServer(
  connectNodeAdapter({ routes: (router) => router.service(AppService, { get: () => answer }) }),
);
server.listen(0, "127.0.0.1", () => process.send(server.address()));
process.on("disconnect", () => process.exit());
