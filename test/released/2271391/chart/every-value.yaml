global:
  team: ml
mode: split
fullnameOverride: apps
imagePullSecrets:
  - name: registry
appsNamespace:
  name: user-apps
  create: true
config:
  apps:
    cacheTtl: 10s
    cacheMaxMegabytes: 128
    console:
      enabled: false
    cors:
      allowedOrigins:
        - https://ui.example.com
    auth:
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
      logLevel: debug
      maxStreams: 500
      shutdownDelay: 0
      shutdownTimeout: 40s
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
  internalApps:
    baseDomain: apps.example.com
    scheme: http
    ingressAppsPort: 8443
    defaultRequestTimeout: 2m
    maxRequestTimeout: 10m
    defaultEnvVars:
      REGION: north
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
terminationGracePeriodSeconds: 60
authTokens:
  existingSecret: api-tokens
  key: list
internalToken:
  existingSecret: plane-token
  key: secret
tls:
  existingSecret: api-tls
service:
  type: LoadBalancer
  port: 443
  annotations:
    example.com/internal: "true"
ingress:
  enabled: true
  className: nginx
  host: apps-api.example.com
  tlsSecret: ingress-tls
  annotations:
    example.com/issuer: main
networkPolicy:
  enabled: true
  apiFrom:
    - namespaceSelector:
        matchLabels:
          team: ml
  metricsFrom:
    - namespaceSelector:
        matchLabels:
          team: monitoring
serviceMonitor:
  enabled: true
  interval: 15s
  labels:
    release: prometheus
podSecurityContext:
  fsGroup: 65532
securityContext:
  runAsNonRoot: true
controlPlane:
  image:
    repository: example.com/flyte-apps
    tag: stable
    digest: sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
    pullPolicy: Always
  replicas: 3
  resources:
    requests:
      cpu: 200m
    limits:
      memory: 2Gi
  autoscaling:
    enabled: true
    minReplicas: 3
    maxReplicas: 9
    targetCPUUtilization: 200
  podDisruptionBudget:
    enabled: true
    maxUnavailable: 50%
  env:
    - name: OTEL_SERVICE_NAME
      value: apps
  volumes:
    - name: ca
      configMap:
        name: ca
  volumeMounts:
    - name: ca
      mountPath: /etc/ca
  podAnnotations:
    example.com/owner: platform
  podLabels:
    team: ml
  priorityClassName: high
  nodeSelector:
    pool: system
  tolerations:
    - key: system
      operator: Exists
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          - matchExpressions:
              - key: pool
                operator: Exists
dataPlane:
  image:
    repository: example.com/flyte-apps
    tag: stable
    digest: sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
    pullPolicy: Always
  replicas: 3
  resources:
    requests:
      cpu: 200m
    limits:
      memory: 2Gi
  autoscaling:
    enabled: true
    minReplicas: 3
    maxReplicas: 9
    targetCPUUtilization: 200
  podDisruptionBudget:
    enabled: true
    maxUnavailable: 50%
  env:
    - name: OTEL_SERVICE_NAME
      value: apps
  volumes:
    - name: ca
      configMap:
        name: ca
  volumeMounts:
    - name: ca
      mountPath: /etc/ca
  podAnnotations:
    example.com/owner: platform
  podLabels:
    team: ml
  priorityClassName: high
  nodeSelector:
    pool: system
  tolerations:
    - key: system
      operator: Exists
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          - matchExpressions:
              - key: pool
                operator: Exists
uploads:
  bucket: code
  prefix: flyte/apps
  region: eu-west-1
  endpoint: http://s3.example.com:8333
  publicEndpoint: https://s3.example.com
  podSecret: bucket-reader
  existingSecret: bucket-writer
prometheusHeaders:
  existingSecret: prometheus
  key: map
serviceAccount:
  annotations:
    example.com/role: uploads
appsPodMonitor:
  enabled: true
  interval: 5s
  labels:
    release: prometheus
gateway:
  enabled: true
  knativeLocalGateway: knative-local-gateway.istio-system.svc:80
  fallback: istio-ingressgateway.istio-system.svc:80
  tls:
    existingSecret: apps-tls
  trustedProxies:
    - 10.0.0.0/8
  service:
    type: NodePort
    annotations:
      example.com/internal: "true"
  image:
    repository: example.com/caddy
    tag: stable
    digest: sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
    pullPolicy: Always
  replicas: 3
  resources:
    requests:
      cpu: 200m
    limits:
      memory: 2Gi
  podDisruptionBudget:
    enabled: true
    maxUnavailable: 50%
  podAnnotations:
    example.com/owner: platform
  podLabels:
    team: ml
  priorityClassName: high
  nodeSelector:
    pool: system
  tolerations:
    - key: system
      operator: Exists
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          - matchExpressions:
              - key: pool
                operator: Exists
