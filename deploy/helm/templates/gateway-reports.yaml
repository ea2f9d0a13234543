{{- /* The gateway reports canaries' requests to the data plane, which takes only reports that hold this key.
The control plane wants the same key with each check of a call between apps. */}}
{{- if or (include "flyte-apps.hasGateway" .) (include "flyte-apps.hasCalls" .) }}
{{- $name := printf "%s-reports" (include "flyte-apps.fullname" .) }}
{{- $metadata := include "flyte-apps.metadata" (list . $name) }}
{{- $receiver := include "flyte-apps.workloads" . | fromYamlArray | last }}
{{- if not (.Values.gateway.reportKey).existingSecret }}
apiVersion: v1
kind: Secret
metadata:
  {{- $metadata | nindent 2 }}
data:
  key: {{ dig "data" "key" "" (lookup "v1" "Secret" .Release.Namespace $name) | default (randAlphaNum 48 | b64enc) | quote }}
{{- end }}
{{- if include "flyte-apps.hasGateway" . }}
---
apiVersion: v1
kind: Service
metadata:
  {{- $metadata | nindent 2 }}
spec:
  selector:
    {{- include "flyte-apps.selector" (list . $receiver.component) | nindent 4 }}
  ports:
    - { name: reports, port: 8092, protocol: UDP }
{{- end }}
{{- end }}
