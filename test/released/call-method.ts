import { readFileSync } from "node:fs";
import { createFileRegistry, fromBinary } from "@bufbuild/protobuf";
import { FileDescriptorSetSchema } from "@bufbuild/protobuf/wkt";
import { createClient } from "@connectrpc/connect";
import { createAsyncIterable } from "@connectrpc/connect/protocol";
import { createGrpcTransport } from "@connectrpc/connect-node";
import { outcomeOf } from "../support/access.ts";

/** Calls methods such as `flyteidl2.app.AppService/Get` with an empty request, as a client built from `image` would. */
export function emptyCaller(image: string, baseUrl: string, token: string) {
  const registry = createFileRegistry(fromBinary(FileDescriptorSetSchema, readFileSync(image)));
  const transport = createGrpcTransport({ baseUrl });
  const headers = { authorization: `Bearer ${token}` };
  return (path: string) => {
    const [serviceName, methodName] = path.split("/");
    const service = registry.getService(serviceName);
    const { localName, methodKind } = service.methods.find(({ name }) => name === methodName);
    const request = methodKind === "bidi_streaming" ? createAsyncIterable([{}]) : {};
    return outcomeOf((options) => createClient(service, transport)[localName](request, { ...options, headers }));
  };
}
