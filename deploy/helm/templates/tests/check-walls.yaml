{{- /*
Many clusters accept network policies and enforce none. This makes a namespace that the data plane walls off as a
tenant's. A pod outside it must reach what a pod inside must not, so a target that is merely down is no pass.
*/}}
{{- define "flyte-apps.probeMetadata" -}}
name: {{ .name }}
namespace: {{ .namespace | quote }}
annotations:
  helm.sh/hook: test
  helm.sh/hook-weight: {{ .weight | quote }}
  helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end }}

{{/* Takes (list $ arguments). */}}
{{- define "flyte-apps.probePod" -}}
{{- $values := (first .).Values -}}
automountServiceAccountToken: false
enableServiceLinks: false
terminationGracePeriodSeconds: 1
securityContext:
  {{- include "flyte-apps.podSecurityContext" (first .) | nindent 2 }}
imagePullSecrets: {{ toJson $values.imagePullSecrets }}
nodeSelector: {{ toJson $values.dataPlane.nodeSelector }}
tolerations: {{ toJson $values.dataPlane.tolerations }}
containers:
  - name: probe
    image: {{ include "flyte-apps.image" (list (first .) $values.dataPlane.image) }}
    imagePullPolicy: {{ $values.dataPlane.image.pullPolicy }}
    args: {{ concat (list "/app/data-plane.mjs" "probe-network") (last .) | toJson }}
    terminationMessagePolicy: FallbackToLogsOnError
    resources:
      requests: { cpu: 10m, memory: 64Mi }
      limits: { memory: 192Mi }
    securityContext:
      {{- toYaml $values.securityContext | nindent 6 }}
{{- end }}

{{- if include "flyte-apps.hasWalls" . }}
{{- $name := include "flyte-apps.fullname" . }}
{{- $home := .Values.appsNamespace.name }}
{{- $walled := printf "%s-probe-%s" (trunc 48 $home) (include "flyte-apps.uniqueName" . | sha256sum | trunc 8) }}
{{- $knative := (.Values.gateway).knativeLocalGateway }}
{{- /* Nothing but the caller's own egress policy closes this one. */}}
{{- $webhook := printf "webhook.%s.svc:443" (dig "knative" "pods" "activator" "namespace" "knative-serving" .Values.networkPolicy) }}
{{- /* Walls admit Prometheus to port 9091, so that port shows the listener to be up. */}}
{{- $figures := printf "listener.%s.svc:9091" $walled }}
{{- $app := printf "listener.%s.svc:8012" $walled }}
{{- $calls := printf "%s:80" (include "flyte-apps.callGateway" .) }}
apiVersion: v1
kind: Namespace
metadata:
  name: {{ $walled }}
  labels:
    flyte.org/apps-home: {{ $home | quote }}
  annotations:
    flyte.org/apps-tenant: _probe/helm
    helm.sh/hook: test
    helm.sh/hook-weight: "1"
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
---
# A new namespace has no default account for a moment, and a pod without one is refused.
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "flyte-apps.probeMetadata" (dict "name" "probe" "namespace" $walled "weight" 2) | nindent 2 }}
{{- range .Values.imagePullSecrets }}
{{- with lookup "v1" "Secret" $.Release.Namespace .name }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "flyte-apps.probeMetadata" (dict "name" .metadata.name "namespace" $walled "weight" 2) | nindent 2 }}
type: {{ .type }}
data: {{ toJson .data }}
{{- end }}
{{- end }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "flyte-apps.probeMetadata" (dict "name" "listener" "namespace" $walled "weight" 3) | nindent 2 }}
spec:
  selector: { probe: listener }
  ports: [{ name: app, port: 8012 }, { name: figures, port: 9091 }]
---
# Helm would wait for a plain pod to end.
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  {{- include "flyte-apps.probeMetadata" (dict "name" "listener" "namespace" $walled "weight" 3) | nindent 2 }}
spec:
  selector:
    matchLabels: { probe: listener }
  template:
    metadata:
      labels: { probe: listener }
    spec:
      serviceAccountName: probe
      {{- include "flyte-apps.probePod" (list . (list "--listen" "8012" "9091")) | nindent 6 }}
---
apiVersion: v1
kind: Pod
metadata:
  {{- include "flyte-apps.probeMetadata" (dict "name" (printf "%s-test-outside" $name) "namespace" .Release.Namespace "weight" 4) | nindent 2 }}
spec:
  restartPolicy: Never
  {{- include "flyte-apps.probePod" (list . (list "--open" $knative $webhook $figures "--closed" $app)) | nindent 2 }}
---
apiVersion: v1
kind: Pod
metadata:
  {{- include "flyte-apps.probeMetadata" (dict "name" (printf "%s-test-inside" $name) "namespace" $walled "weight" 5) | nindent 2 }}
spec:
  restartPolicy: Never
  serviceAccountName: probe
  {{- include "flyte-apps.probePod" (list . (list "--open" $calls "--closed" $knative $webhook $figures)) | nindent 2 }}
{{- end }}
