version: v2
modules:
  - path: proto
lint:
  use:
    - STANDARD
  # Flyte and gRPC chose these names, and clients depend on them.
  ignore_only:
    ENUM_VALUE_PREFIX: [proto/flyteidl2, proto/grpc]
    ENUM_ZERO_VALUE_SUFFIX: [proto/flyteidl2, proto/grpc]
    PACKAGE_VERSION_SUFFIX: [proto/flyteidl2]
    RPC_REQUEST_RESPONSE_UNIQUE: [proto/grpc]
    RPC_REQUEST_STANDARD_NAME: [proto/grpc]
    RPC_RESPONSE_STANDARD_NAME: [proto/grpc]
    SERVICE_SUFFIX: [proto/grpc]
