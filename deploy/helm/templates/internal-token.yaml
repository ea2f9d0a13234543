{{- if and (eq .Values.mode "split") (not .Values.internalToken.existingSecret) }}
{{- $name := printf "%s-internal-token" (include "flyte-apps.fullname" .) }}
{{- $stored := dig "data" "token" "" (lookup "v1" "Secret" .Release.Namespace $name) }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "flyte-apps.metadata" (list . $name) | nindent 2 }}
data:
  token: {{ $stored | default (randAlphaNum 48 | b64enc) | quote }}
{{- end }}
