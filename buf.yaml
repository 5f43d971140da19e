version: v2
modules:
  - path: proto
lint:
  use:
    - STANDARD
    - COMMENTS
  ignore:
    # gRPC's standard services fix their own names.
    - proto/grpc
  ignore_only:
    # The host relays public messages unchanged, so its methods share them.
    RPC_REQUEST_RESPONSE_UNIQUE:
      - proto/troupe/host
      - proto/troupe/v1/command.proto
      - proto/troupe/v1/daemon.proto
      - proto/troupe/v1/session_service.proto
    RPC_REQUEST_STANDARD_NAME:
      - proto/troupe/host
      - proto/troupe/v1/command.proto
    RPC_RESPONSE_STANDARD_NAME:
      - proto/troupe/host
      - proto/troupe/v1/command.proto
breaking:
  use:
    - FILE
