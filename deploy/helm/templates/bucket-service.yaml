{{- /* The gateway brings apps' requests for their code and data here, and the data plane passes them to the bucket. */}}
{{- if include "flyte-apps.passesBucket" . }}
apiVersion: v1
kind: Service
metadata:
  {{- include "flyte-apps.metadata" (list . (printf "%s-bucket" (include "flyte-apps.fullname" .))) | nindent 2 }}
spec:
  selector:
    {{- include "flyte-apps.selector" (list . (include "flyte-apps.workloads" . | fromYamlArray | last).component) | nindent 4 }}
  ports:
    - { name: bucket, port: 8093, targetPort: bucket }
{{- end }}
