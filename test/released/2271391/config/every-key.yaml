apps:
  cacheTtl: 1m30s
  cacheMaxMegabytes: 128
  internalAppServiceUrl: http://data-plane.example.com:9091
  internalToken: sample-token-between-the-planes
  console:
    enabled: false
  cors:
    allowedOrigins:
      - https://ui.example.com
  auth:
    tokens:
      - subject: ci
        token: sample-token-for-the-api
        readOnly: true
        projects:
          - demo
        callOnly: false
    oidc:
      issuer: https://login.example.com
      audience: apps
      jwksUrl: https://login.example.com/keys
      projectsClaim: groups
      readOnlyClaim: viewer
      callOnlyClaim: caller
      rules:
        - claim: groups
          value: search-team
          projects:
            - search
          readOnly: true
        - email: ada@example.com
          projects:
            - demo
          callOnly: true
        - emailDomain: example.com
          projects:
            - docs
      clientId: apps-cli
      redirectUri: http://localhost:5000/callback
      scopes:
        - openid
        - groups
  server:
    host: 127.0.0.1
    metricsPort: 9090
    logLevel: debug
    maxStreams: 500
    shutdownDelay: 2s
    shutdownTimeout: 1500ms
    tls:
      certFile: tls.crt
      keyFile: tls.key
    maxLogStreams: 50
    maxBufferedMegabytes: 64
    keepAliveTimeout: 2m
  maxWritesPerCaller: 8
  gate:
    enabled: true
    loginUrl: https://login.apps.example.com
    clientId: apps-gate
    scopes:
      - openid
      - groups
    sessionTtl: 1h
    clientSecret: sample-client-secret
    sessionSecret: sample-secret-that-seals-the-sessions
internalApps:
  enabled: true
  namespace: apps
  baseDomain: apps.example.com
  scheme: http
  ingressAppsPort: 8443
  defaultRequestTimeout: 2m
  maxRequestTimeout: 10m
  defaultEnvVars:
    - REGION: north
    - TIER: gold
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
    deviceNames:
      T4: tesla-t4
  customDomains:
    - example.net
  reservedHosts:
    - www.example.net
  apiUrl: https://apps-api.example.com
  progressDeadline: 20m
  imagePullSecrets:
    - registry
  securityContext:
    runAsNonRoot: true
  podSecurityContext:
    fsGroup: 1000
  prometheus:
    url: http://prometheus.example.com:9090
    headers:
      X-Scope-OrgID: ml
    queries:
      requests: sum(increase(requests{revision="$revision"}[$window]))
      errors: sum(increase(errors{revision="$revision"}[$window]))
      latency: sum(increase(latency{revision="$revision"}[$window]))
  uploads:
    bucket: code
    prefix: flyte/apps
    region: eu-west-1
    endpoint: http://s3.example.com:8333
    publicEndpoint: https://s3.example.com
    podSecret: bucket-reader
    maxMegabytes: 100
