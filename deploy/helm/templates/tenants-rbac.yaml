{{- if include "flyte-apps.hasTenants" . }}
{{- $name := include "flyte-apps.uniqueName" . }}
{{- $tenantRole := printf "%s.tenant" $name }}
{{- $_ := include "flyte-apps.mappedNamespaces" . }}
# Bound only inside tenants' namespaces, by a RoleBinding that the data plane makes in each.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $tenantRole }}
  labels:
    {{- include "flyte-apps.labels" . | nindent 4 }}
rules:
  {{- include "flyte-apps.appRules" . | nindent 2 }}
  # Copies of the secrets that the tenant's apps name, and its key to the bucket.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, create, update, delete]
  # The names by which apps call each other.
  - apiGroups: [""]
    resources: [services]
    verbs: [get, create, patch, delete]
  - apiGroups: [""]
    resources: [serviceaccounts]
    verbs: [create, patch]
  # Kubernetes cannot limit a create to a name.
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [create]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    resourceNames: [flyte-apps, {{ $tenantRole }}]
    verbs: [patch, delete]
  - apiGroups: [""]
    resources: [limitranges, resourcequotas]
    verbs: [create]
  - apiGroups: [""]
    resources: [limitranges, resourcequotas]
    resourceNames: [flyte-apps]
    verbs: [patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels:
    {{- include "flyte-apps.labels" . | nindent 4 }}
rules:
  # One watch for each kind follows all tenants.
  - apiGroups: [serving.knative.dev]
    resources: [services, revisions]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [pods, events, services, serviceaccounts, limitranges, resourcequotas]
    verbs: [list, watch]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [list, watch]
  # tenants-fence.yaml confines the writes below to tenants' namespaces.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch, create, patch]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [rolebindings]
    verbs: [list, watch, create]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [rolebindings]
    resourceNames: [{{ $tenantRole }}]
    verbs: [patch]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles]
    resourceNames: [{{ $tenantRole }}]
    verbs: [bind]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  labels:
    {{- include "flyte-apps.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ $name }}
subjects:
  - kind: ServiceAccount
    name: {{ include "flyte-apps.fullname" . }}-data-plane
    namespace: {{ .Release.Namespace | quote }}
{{- end }}
