{{- if (.Values.appsPodMonitor).enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "flyte-apps.fullname" . }}-apps
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge (include "flyte-apps.labels" . | fromYaml) (.Values.appsPodMonitor.labels | default dict) | toYaml | nindent 4 }}
spec:
  namespaceSelector:
    matchNames: [{{ .Values.appsNamespace.name | quote }}]
  selector:
    matchExpressions: [{ key: serving.knative.dev/revision, operator: Exists }]
  # The sidecar's series name no Revision.
  podTargetLabels: [serving.knative.dev/revision]
  podMetricsEndpoints:
    - { port: http-usermetric, path: /metrics, interval: {{ .Values.appsPodMonitor.interval | default "10s" | quote }} }
{{- end }}
