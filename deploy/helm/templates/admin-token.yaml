{{- with $name := include "flyte-apps.adminSecret" . }}
{{- $stored := dig "data" "token" "" (lookup "v1" "Secret" $.Release.Namespace $name) }}
{{- $token := $stored | b64dec | default (randAlphaNum 48) }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "flyte-apps.metadata" (list $ $name) | nindent 2 }}
data:
  # People read the first key, and the control plane the second.
  token: {{ b64enc $token | quote }}
  tokens: {{ list (dict "subject" "admin" "token" $token) | toJson | b64enc | quote }}
{{- end }}
