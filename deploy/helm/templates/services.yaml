{{- range include "flyte-apps.workloads" . | fromYamlArray }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "flyte-apps.metadata" (list $ (.public | default false | ternary (include "flyte-apps.fullname" $) .name)) | nindent 2 }}
  {{- with and .public $.Values.service.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  selector:
    {{- include "flyte-apps.selector" (list $ .component) | nindent 4 }}
  {{- if .public }}
  type: {{ $.Values.service.type }}
  ports:
    - { name: api, port: {{ $.Values.service.port }}, targetPort: api }
  {{- else }}
  ports:
    - { name: api, port: {{ .port }}, targetPort: api, appProtocol: kubernetes.io/h2c }
  {{- end }}
{{- end }}
