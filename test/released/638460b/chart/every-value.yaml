global: { team: ml }
mode: split
fullnameOverride: apps
imagePullSecrets: [{ name: registry }]
appsNamespace: { name: user-apps, create: true }
config:
  apps:
    cacheTtl: 10s
    cacheMaxMegabytes: 128
    console: { enabled: false }
    cors: { allowedOrigins: ["https://ui.example.com"] }
    auth:
      oidc:
        issuer: https://login.example.com
        audience: apps
        jwksUrl: https://login.example.com/keys
        projectsClaim: groups
        readOnlyClaim: viewer
    server: { logLevel: debug, maxStreams: 500, shutdownDelay: 0, shutdownTimeout: 40s }
  internalApps:
    baseDomain: apps.example.com
    scheme: http
    ingressAppsPort: 8443
    defaultRequestTimeout: 2m
    maxRequestTimeout: 10m
    defaultEnvVars: { REGION: north }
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
terminationGracePeriodSeconds: 60
authTokens: { existingSecret: api-tokens, key: list }
internalToken: { existingSecret: plane-token, key: secret }
tls: { existingSecret: api-tls }
service: { type: LoadBalancer, port: 443, annotations: { example.com/internal: "true" } }
ingress:
  enabled: true
  className: nginx
  host: apps-api.example.com
  tlsSecret: ingress-tls
  annotations: { example.com/issuer: main }
networkPolicy:
  enabled: true
  apiFrom: [{ namespaceSelector: { matchLabels: { team: ml } } }]
  metricsFrom: [{ namespaceSelector: { matchLabels: { team: monitoring } } }]
serviceMonitor: { enabled: true, interval: 15s, labels: { release: prometheus } }
podSecurityContext: { fsGroup: 65532 }
securityContext: { runAsNonRoot: true }
controlPlane: &plane
  image:
    repository: example.com/flyte-apps
    tag: stable
    digest: sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
    pullPolicy: Always
  replicas: 3
  resources: { requests: { cpu: 200m }, limits: { memory: 2Gi } }
  autoscaling: { enabled: true, minReplicas: 3, maxReplicas: 9, targetCPUUtilization: 200 }
  podDisruptionBudget: { enabled: true, maxUnavailable: 50% }
  env: [{ name: OTEL_SERVICE_NAME, value: apps }]
  volumes: [{ name: ca, configMap: { name: ca } }]
  volumeMounts: [{ name: ca, mountPath: /etc/ca }]
  podAnnotations: { example.com/owner: platform }
  podLabels: { team: ml }
  priorityClassName: high
  nodeSelector: { pool: system }
  tolerations: [{ key: system, operator: Exists }]
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms: [{ matchExpressions: [{ key: pool, operator: Exists }] }]
dataPlane: *plane
