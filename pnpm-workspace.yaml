packages:
  - packages/*
  - test
allowBuilds:
  node: true
  esbuild: false
  "@bufbuild/buf": false
  protobufjs: false
