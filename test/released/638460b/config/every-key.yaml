apps:
  cacheTtl: 1m30s
  cacheMaxMegabytes: 128
  internalAppServiceUrl: http://data-plane.example.com:9091
  internalToken: sample-token-between-the-planes
  console: { enabled: false }
  cors: { allowedOrigins: ["https://ui.example.com"] }
  auth:
    tokens:
      - { subject: ci, token: sample-token-for-the-api, readOnly: true, projects: [demo] }
    oidc:
      issuer: https://login.example.com
      audience: apps
      jwksUrl: https://login.example.com/keys
      projectsClaim: groups
      readOnlyClaim: viewer
  server:
    host: 127.0.0.1
    metricsPort: 9090
    logLevel: debug
    maxStreams: 500
    shutdownDelay: 2s
    shutdownTimeout: 1500ms
    tls: { certFile: tls.crt, keyFile: tls.key }
internalApps:
  enabled: true
  namespace: apps
  baseDomain: apps.example.com
  scheme: http
  ingressAppsPort: 8443
  defaultRequestTimeout: 2m
  maxRequestTimeout: 10m
  defaultEnvVars: [{ REGION: north }, { TIER: gold }]
  defaultServiceAccount: runner
  namespacedNameSuffixTemplate: "{{ domain }}-{{ project }}"
  watchBufferSize: 50
  rawOutputDataPrefix: s3://bucket/raw
  secretMode: flyte
  requireAllowAnonymous: true
  accelerators:
    deviceLabel: example.com/gpu
    partitionLabel: example.com/gpu-partition
    tpuDeviceLabel: example.com/tpu
    tpuPartitionLabel: example.com/tpu-topology
    deviceNames: { T4: tesla-t4 }
