{{- if .Values.serviceMonitor.enabled }}
{{- range include "flyte-apps.workloads" . | fromYamlArray }}
---
# Apart from the API's Service, which may be a public load balancer.
apiVersion: v1
kind: Service
metadata:
  {{- include "flyte-apps.metadata" (list $ (printf "%s-metrics" .name)) | nindent 2 }}
    app.kubernetes.io/component: metrics
spec:
  clusterIP: None
  selector:
    {{- include "flyte-apps.selector" (list $ .component) | nindent 4 }}
  ports:
    - { name: metrics, port: 9090, targetPort: metrics }
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "flyte-apps.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge (include "flyte-apps.labels" . | fromYaml) .Values.serviceMonitor.labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "flyte-apps.selector" (list . "metrics") | nindent 6 }}
  endpoints:
    - { port: metrics, path: /metrics, interval: {{ .Values.serviceMonitor.interval | quote }} }
{{- end }}
