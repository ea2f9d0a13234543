apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "flyte-apps.metadata" (list . (include "flyte-apps.fullname" .)) | nindent 2 }}
data:
  config.yaml: |
    {{- include "flyte-apps.config" . | nindent 4 }}
