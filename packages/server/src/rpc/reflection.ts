import { createRegistry, type DescFile, type DescService, toBinary } from "@bufbuild/protobuf";
import { FileDescriptorProtoSchema } from "@bufbuild/protobuf/wkt";
import { Code, type ServiceImpl } from "@connectrpc/connect";
import { unavailable, unlessAborted } from "@flyte-apps/shared";
import type {
  ServerReflection,
  ServerReflectionRequest,
} from "@flyte-apps/shared/gen/grpc/reflection/v1/reflection_pb";

/** Reflection needs no token, so it must not be able to use up the streams of those who have one. */
const MAX_CLIENTS = 32;

/** A client that keeps its stream open in silence must not hold up shutdown. */
async function* untilAborted<T>(messages: AsyncIterable<T>, signal: AbortSignal): AsyncGenerator<T> {
  const iterator = messages[Symbol.asyncIterator]();
  while (!signal.aborted) {
    const step = await unlessAborted(iterator.next(), signal);
    if (step.done) return;
    yield step.value;
  }
}

function withImports(file: DescFile): DescFile[] {
  return [...new Set([file, ...file.dependencies.flatMap(withImports)])];
}

export function reflectionService(services: DescService[]): ServiceImpl<typeof ServerReflection> {
  const files = [...new Set(services.flatMap((service) => withImports(service.file)))];
  const types = createRegistry(...files);

  function describe(file: DescFile | undefined) {
    if (!file)
      return { case: "errorResponse", value: { errorCode: Code.NotFound, errorMessage: "not found" } } as const;
    const fileDescriptorProto = withImports(file).map(({ proto }) => toBinary(FileDescriptorProtoSchema, proto));
    return { case: "fileDescriptorResponse", value: { fileDescriptorProto } } as const;
  }

  function answer({ messageRequest: question }: ServerReflectionRequest) {
    switch (question.case) {
      case "listServices": {
        const service = services.map(({ typeName }) => ({ name: typeName }));
        return { case: "listServicesResponse", value: { service } } as const;
      }
      case "fileByFilename":
        return describe(files.find(({ proto }) => proto.name === question.value));
      case "fileContainingSymbol":
        // Methods and fields are found by what holds them.
        return describe((types.get(question.value) ?? types.get(question.value.replace(/\.\w+$/, "")))?.file);
      default:
        return describe(undefined);
    }
  }

  let clients = 0;
  return {
    async *serverReflectionInfo(requests, { signal }) {
      if (clients >= MAX_CLIENTS) throw unavailable(`${MAX_CLIENTS} reflection streams are open`);
      clients++;
      signal.addEventListener("abort", () => clients--);
      for await (const request of untilAborted(requests, signal)) {
        yield { validHost: request.host, originalRequest: request, messageResponse: answer(request) };
      }
    },
  };
}
