version: v2
clean: true
plugins:
  - local: protoc-gen-es
    out: packages/shared/src/gen
    opt: [target=ts, import_extension=ts, erasable_syntax=true]
