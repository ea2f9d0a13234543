{{- $name := include "flyte-apps.fullname" . }}
{{- /* Releases in two namespaces may share a name, and the apps' namespace. */}}
{{- $role := printf "%s.%s" $name .Release.Namespace }}
{{- if eq .Values.mode "split" }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "flyte-apps.metadata" (list . (printf "%s-control-plane" $name)) | nindent 2 }}
automountServiceAccountToken: false
---
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "flyte-apps.metadata" (list . (printf "%s-data-plane" $name)) | nindent 2 }}
  {{- with (.Values.serviceAccount).annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $role }}
  namespace: {{ .Values.appsNamespace.name | quote }}
  labels:
    {{- include "flyte-apps.labels" . | nindent 4 }}
rules:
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
  # Apps' earlier versions, and the lock on a host while an app takes it. A migration labels old history.
  - apiGroups: [apps]
    resources: [controllerrevisions]
    verbs: [get, list, create, patch, delete]
  {{- if ne (dig "internalApps" "secretMode" "kubernetes" .Values.config) "flyte" }}
  # Secrets that users store through the API.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, create, patch, delete]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $role }}
  namespace: {{ .Values.appsNamespace.name | quote }}
  labels:
    {{- include "flyte-apps.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ $role }}
subjects:
  - kind: ServiceAccount
    name: {{ $name }}-data-plane
    namespace: {{ .Release.Namespace | quote }}
