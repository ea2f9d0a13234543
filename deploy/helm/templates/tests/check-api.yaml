{{- $name := include "flyte-apps.fullname" . }}
{{- $plane := get .Values (include "flyte-apps.workloads" . | fromYamlArray | first).values }}
apiVersion: v1
kind: Pod
metadata:
  {{- include "flyte-apps.metadata" (list . (printf "%s-test" $name)) | nindent 2 }}
    app.kubernetes.io/component: test
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  restartPolicy: Never
  automountServiceAccountToken: false
  enableServiceLinks: false
  securityContext:
    {{- include "flyte-apps.podSecurityContext" . | nindent 4 }}
  imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
  nodeSelector: {{ toJson $plane.nodeSelector }}
  tolerations: {{ toJson $plane.tolerations }}
  containers:
    - name: test
      image: {{ include "flyte-apps.image" (list . $plane.image) }}
      imagePullPolicy: {{ $plane.image.pullPolicy }}
      args:
        - --input-type=module
        - --eval
        - |
          {{- .Files.Get "files/check-api.mjs" | nindent 10 }}
      env:
        - name: API_URL
          value: {{ include "flyte-apps.scheme" . }}://{{ $name }}.{{ .Release.Namespace }}.svc:{{ .Values.service.port }}
        - name: LIST_STATUS
          value: "{{ if include "flyte-apps.needsToken" . }}401{{ else }}200{{ end }}"
        {{- if .Values.tls.existingSecret }}
        # The certificate need not name the Service, and this test sends no credential.
        - { name: NODE_TLS_REJECT_UNAUTHORIZED, value: "0" }
        {{- end }}
      resources:
        requests: { cpu: 10m, memory: 64Mi }
        limits: { memory: 128Mi }
      securityContext:
        {{- toYaml .Values.securityContext | nindent 8 }}
