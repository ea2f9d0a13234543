{{- /*
Some network plugins wall a new pod in only seconds after it has started, and a connection made until then stays open.
So Knative's pods that lead to every app also refuse tenants themselves. They admit a list, which a new pod is not on.
*/}}
{{- $guard := .Values.networkPolicy.knative | default dict }}
{{- $mode := toString $guard.enabled }}
{{- if and (include "flyte-apps.hasWalls" .) (has $mode (list "auto" "true")) }}
{{- $mapped := include "flyte-apps.mappedNamespaces" . | fromJsonArray }}
{{- range $part, $pods := $guard.pods }}
{{- $isWanted := true }}
{{- if eq $mode "auto" }}
{{- $isWanted = lookup "v1" "Namespace" "" .namespace }}
{{- /* Policies only add to what is allowed, so ours would open what the operator's has closed. */}}
{{- range (lookup "networking.k8s.io/v1" "NetworkPolicy" .namespace "").items }}
{{- if and (has "Ingress" .spec.policyTypes) (ne (dig "metadata" "labels" "app.kubernetes.io/name" "" .) "flyte-apps") }}
{{- $isWanted = false }}
{{- end }}
{{- end }}
{{- end }}
{{- if $isWanted }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "flyte-apps.uniqueName" $ }}.{{ $part }}
  namespace: {{ .namespace | quote }}
  labels:
    {{- include "flyte-apps.labels" $ | nindent 4 }}
    flyte.org/guards: {{ $part }}
spec:
  podSelector:
    matchLabels: {{ toJson .podLabels }}
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchExpressions:
              - { key: flyte.org/apps-home, operator: DoesNotExist }
              {{- with $mapped }}
              - { key: kubernetes.io/metadata.name, operator: NotIn, values: {{ toJson . }} }
        - namespaceSelector:
            matchExpressions:
              - { key: flyte.org/apps-home, operator: DoesNotExist }
          podSelector:
            matchExpressions:
              - { key: serving.knative.dev/service, operator: DoesNotExist }
              {{- end }}
    {{- with .publicPorts }}
    - ports:
        {{- range . }}
        - { port: {{ . }} }
        {{- end }}
    {{- end }}
{{- end }}
{{- end }}
{{- end }}
