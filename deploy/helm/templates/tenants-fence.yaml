{{- /* RBAC cannot say in which namespaces a RoleBinding may be made, and one in any namespace opens its Secrets. */}}
{{- if include "flyte-apps.hasFence" . }}
{{- $name := printf "%s.tenant" (include "flyte-apps.uniqueName" .) }}
{{- $account := printf "%s-data-plane" (include "flyte-apps.fullname" .) }}
{{- $home := .Values.appsNamespace.name }}
{{- $tenants := dig "internalApps" "tenants" dict .Values.config }}
{{- $levels := list ($tenants.podSecurity | default "baseline") }}
{{- range $tenants.overrides }}{{ $levels = append $levels .podSecurity }}{{ end }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels:
    {{- include "flyte-apps.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - { apiGroups: [""], apiVersions: [v1], resources: [namespaces], operations: [CREATE, UPDATE] }
      - { apiGroups: [rbac.authorization.k8s.io], apiVersions: [v1], resources: [rolebindings], operations: [CREATE, UPDATE] }
  matchConditions:
    - name: by-the-data-plane
      expression: request.userInfo.username == "system:serviceaccount:{{ .Release.Namespace }}:{{ $account }}"
  variables:
    - { name: home, expression: {{ toJson $home | squote }} }
    - { name: mapped, expression: {{ include "flyte-apps.mappedNamespaces" . | squote }} }
    - { name: isBinding, expression: request.resource.resource == "rolebindings" }
  validations:
    - message: flyte-apps may bind a role only in a tenant's namespace
      expression: >-
        !variables.isBinding || request.namespace in variables.mapped ||
        (has(namespaceObject.metadata.labels) && "flyte.org/apps-home" in namespaceObject.metadata.labels &&
        namespaceObject.metadata.labels["flyte.org/apps-home"] == variables.home)
    - message: flyte-apps may bind only its tenant role, and only to itself
      expression: >-
        !variables.isBinding ||
        (dyn(object).roleRef.kind == "ClusterRole" && dyn(object).roleRef.name == "{{ $name }}" &&
        dyn(object).subjects.all(s, s.kind == "ServiceAccount" && s.name == "{{ $account }}" && s.namespace == "{{ .Release.Namespace }}"))
    - message: flyte-apps may change only a namespace that it made
      expression: >-
        variables.isBinding || request.operation == "CREATE" ||
        oldObject.metadata.?labels[?"flyte.org/apps-home"].orValue("") == variables.home
    - message: flyte-apps may make only a tenant's namespace
      expression: >-
        variables.isBinding ||
        (object.metadata.?labels[?"flyte.org/apps-home"].orValue("") == variables.home &&
        (request.operation == "UPDATE" || object.metadata.name in variables.mapped ||
        object.metadata.name.startsWith("{{ printf "%s-" $home | trunc 50 }}")))
    - message: flyte-apps may set only a Pod Security level that the chart's values name
      expression: >-
        variables.isBinding ||
        object.metadata.?labels[?"pod-security.kubernetes.io/enforce"].orValue("") in {{ compact $levels | uniq | toJson }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels:
    {{- include "flyte-apps.labels" . | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
{{- end }}
