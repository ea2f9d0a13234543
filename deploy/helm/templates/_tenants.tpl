{{/* Not empty if each project has a namespace of its own in each domain. */}}
{{- define "flyte-apps.hasTenants" -}}
{{- if ne (dig "internalApps" "tenants" "enabled" true .Values.config | toString) "false" }}true{{ end }}
{{- end }}

{{/* Not empty if tenants' namespaces get network policies. */}}
{{- define "flyte-apps.hasWalls" -}}
{{- if ne (dig "internalApps" "tenants" "network" "enabled" true .Values.config | toString) "false" }}
{{- include "flyte-apps.hasTenants" . }}
{{- end }}
{{- end }}

{{/* Not empty if the cluster has ValidatingAdmissionPolicies, with which to fence the data plane's cluster-wide rights. */}}
{{- define "flyte-apps.hasFence" -}}
{{- if semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version }}{{ include "flyte-apps.hasTenants" . }}{{ end }}
{{- end }}

{{/* Starts the names of objects outside the release's namespace. Releases in two namespaces may share a name. */}}
{{- define "flyte-apps.uniqueName" -}}
{{ include "flyte-apps.fullname" . }}.{{ .Release.Namespace }}
{{- end }}

{{/* Where the pods run that bring requests to apps, as a JSON list. The cluster-local gateway's is always one. */}}
{{- define "flyte-apps.knativeNamespaces" -}}
{{- $names := dig "internalApps" "tenants" "network" "knativeNamespaces" (list "knative-serving" "kourier-system") .Values.config }}
{{- $gateway := (.Values.gateway).knativeLocalGateway | default "" }}
{{- if regexMatch "^[a-z0-9-]+\\.[a-z0-9-]+\\.svc[.:]" $gateway }}
{{- $names = append $names (index (splitList "." $gateway) 1) }}
{{- end }}
{{- uniq $names | toJson }}
{{- end }}

{{/* The namespaces that the operator has named for tenants, as a JSON list. */}}
{{- define "flyte-apps.mappedNamespaces" -}}
{{- $home := .Values.appsNamespace.name }}
{{- $reserved := concat (list $home .Release.Namespace) (include "flyte-apps.knativeNamespaces" . | fromJsonArray) }}
{{- $names := list }}
{{- range $tenant, $own := dig "internalApps" "tenants" "overrides" dict .Values.config }}
{{- range append (without ($own.previousNamespaces | default list) $home) $own.namespace | compact }}
{{- if or (has . $reserved) (hasPrefix "kube-" .) }}
{{- fail (printf "%s cannot be the namespace of the tenant %s: its apps could read that namespace's Secrets" . $tenant) }}
{{- end }}
{{- $names = append $names . }}
{{- end }}
{{- end }}
{{- uniq $names | toJson }}
{{- end }}

{{/* The keys that the chart sets under internalApps.tenants. */}}
{{- define "flyte-apps.tenantsConfig" -}}
release:
  name: {{ .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  serviceAccount: {{ include "flyte-apps.fullname" . }}-data-plane
  clusterRole: {{ include "flyte-apps.uniqueName" . }}.tenant
network:
  knativeNamespaces: {{ include "flyte-apps.knativeNamespaces" . }}
{{- end }}

{{/* The data plane's rights wherever apps run. */}}
{{- define "flyte-apps.appRules" -}}
- apiGroups: [serving.knative.dev]
  resources: [services]
  verbs: [get, list, watch, create, update, patch, delete]
# A stop deletes older Revisions, so that their pods go at once. A canary is scaled up before it gets its share.
- apiGroups: [serving.knative.dev]
  resources: [revisions]
  verbs: [list, watch, patch, delete]
# Status, replicas, and force-deleting one.
- apiGroups: [""]
  resources: [pods]
  verbs: [list, watch, delete]
- apiGroups: [""]
  resources: [pods/log]
  verbs: [get]
# Only events tell of a volume, a probe or a quota that fails.
- apiGroups: [""]
  resources: [events]
  verbs: [list, watch]
# Apps' earlier versions. A migration labels old history.
- apiGroups: [apps]
  resources: [controllerrevisions]
  verbs: [get, list, create, patch, delete]
{{- end }}
