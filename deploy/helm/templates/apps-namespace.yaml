{{- $name := .Values.appsNamespace.name }}
{{- if eq $name .Release.Namespace }}
{{- fail (printf "appsNamespace.name must not be the release's namespace (%s): apps there could read its tokens and use its service account" $name) }}
{{- end }}
{{- if .Values.appsNamespace.create }}
{{- $existing := lookup "v1" "Namespace" "" $name }}
{{- $owner := dig "metadata" "annotations" dict $existing }}
{{- $isOurs := and (eq (get $owner "meta.helm.sh/release-name") .Release.Name) (eq (get $owner "meta.helm.sh/release-namespace") .Release.Namespace) }}
{{- if or (not $existing) $isOurs }}
apiVersion: v1
kind: Namespace
metadata:
  name: {{ $name | quote }}
  annotations:
    # It holds users' apps, so it outlives the release.
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
{{- end }}
{{- end }}
