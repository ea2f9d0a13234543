{{/* Not empty if the chart runs the gateway. */}}
{{- define "flyte-apps.hasGateway" -}}
{{- if or (.Values.gateway).enabled (dig "apps" "gate" "enabled" false .Values.config) }}true{{ end }}
{{- end }}

{{/* The volume with the key that the gateway puts into its reports. */}}
{{- define "flyte-apps.reportKeyVolume" -}}
{{- $secret := (.Values.gateway.reportKey).existingSecret | default (printf "%s-reports" (include "flyte-apps.fullname" .)) -}}
{ name: report-key, secret: { secretName: {{ quote $secret }} } }
{{- end }}
