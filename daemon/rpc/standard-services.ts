// gRPC's health and reflection services, through which generic tools find Troupe's own.
import { once } from "node:events";
import {
  createFileRegistry,
  type DescFile,
  type DescService,
  type MessageInitShape,
  toBinary,
} from "@bufbuild/protobuf";
import { FileDescriptorProtoSchema } from "@bufbuild/protobuf/wkt";
import { Code, ConnectError } from "@connectrpc/connect";
import {
  Health,
  HealthCheckResponse_ServingStatus as Serving,
} from "../../proto/gen/grpc/health/v1/health_pb.js";
import {
  ServerReflection,
  type ServerReflectionRequest,
  type ServerReflectionResponseSchema,
} from "../../proto/gen/grpc/reflection/v1/reflection_pb.js";
import { ServerReflection as AlphaReflection } from "../../proto/gen/grpc/reflection/v1alpha/reflection_pb.js";
import { file_troupe_v1_errors } from "../../proto/gen/troupe/v1/errors_pb.js";
import { type Route, routesOf } from "../../proto/tunnel/callee.js";

type Response = MessageInitShape<typeof ServerReflectionResponseSchema>;

/** Routes that describe the public services among `routes`. */
export function standardRoutes(routes: readonly Route[]): Route[] {
  const own = routes
    .map(({ method }) => method.parent)
    .filter(({ typeName }) => typeName.startsWith("troupe.v1."));
  const services: DescService[] = [...new Set(own), Health, ServerReflection];
  const isKnown = (name: string): boolean =>
    name === "" || services.some(({ typeName }) => typeName === name);
  const answer = createReflection(services);

  async function* serverReflectionInfo(
    requests: AsyncIterable<ServerReflectionRequest>,
  ): AsyncGenerator<Response> {
    for await (const request of requests) {
      yield {
        validHost: request.host,
        originalRequest: request,
        messageResponse: answer(request.messageRequest),
      };
    }
  }

  return [
    ...routesOf(ServerReflection, { serverReflectionInfo }),
    ...routesOf(AlphaReflection, { serverReflectionInfo }),
    ...routesOf(Health, {
      check: ({ service }) => {
        if (!isKnown(service)) throw new ConnectError("there is no such service", Code.NotFound);
        return { status: Serving.SERVING };
      },
      watch: async function* ({ service }, { signal }) {
        yield { status: isKnown(service) ? Serving.SERVING : Serving.SERVICE_UNKNOWN };
        if (!signal.aborted) await once(signal, "abort");
      },
    }),
  ];
}

function createReflection(
  services: readonly DescService[],
): (request: ServerReflectionRequest["messageRequest"]) => Response["messageResponse"] {
  const files = withImports([...services.map(({ file }) => file), file_troupe_v1_errors]);
  const byName = new Map(files.map((file) => [file.proto.name, file]));
  const registry = createFileRegistry(
    ...files.map(({ proto }) => createFileRegistry(proto, (name) => byName.get(name))),
  );
  const describe = (file: DescFile | undefined): Response["messageResponse"] => {
    if (!file)
      return { case: "errorResponse", value: { errorCode: Code.NotFound, errorMessage: "not found" } };
    const fileDescriptorProto = withImports([file]).map(({ proto }) =>
      toBinary(FileDescriptorProtoSchema, proto),
    );
    return { case: "fileDescriptorResponse", value: { fileDescriptorProto } };
  };
  return (request) => {
    switch (request.case) {
      case "listServices":
        return {
          case: "listServicesResponse",
          value: { service: services.map(({ typeName }) => ({ name: typeName })) },
        };
      case "fileByFilename":
        return describe(byName.get(request.value));
      case "fileContainingSymbol":
        // A method or a field is found through what holds it.
        return describe(
          (registry.get(request.value) ?? registry.get(request.value.replace(/\.\w+$/, "")))?.file,
        );
      case "allExtensionNumbersOfType":
        return { case: "allExtensionNumbersResponse", value: { baseTypeName: request.value } };
      default:
        return describe(undefined);
    }
  };
}

function withImports(roots: readonly DescFile[]): DescFile[] {
  const files = new Set(roots);
  for (const file of files) for (const imported of file.dependencies) files.add(imported);
  return [...files];
}
