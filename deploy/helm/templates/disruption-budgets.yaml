{{- range include "flyte-apps.workloads" . | fromYamlArray }}
{{- $budget := (get $.Values .values).podDisruptionBudget }}
{{- if $budget.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "flyte-apps.metadata" (list $ .name) | nindent 2 }}
spec:
  maxUnavailable: {{ toJson $budget.maxUnavailable }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "flyte-apps.selector" (list $ .component) | nindent 6 }}
{{- end }}
{{- end }}
