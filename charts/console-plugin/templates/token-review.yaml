{{- if include "flotilla.installsOperator" . }}
{{- /* The console checks its callers with this role. It is kept at uninstall, since the console goes on running. */}}
{{- if and .Values.createTokenReviewRole (not .Values.besideNetObserv) }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "flotilla.metadata" (dict "root" . "name" "netobserv-token-review" "cluster" true "keep" true) }}
rules:
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
{{- end }}
{{- end }}
