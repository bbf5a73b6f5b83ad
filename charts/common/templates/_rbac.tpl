{{- define "flotilla.rbac" -}}
{{- if .Values.serviceAccount.create }}
---
apiVersion: v1
kind: ServiceAccount
{{ include "flotilla.metadata" (dict "root" . "name" (include "flotilla.serviceAccountName" .) "annotations" .Values.serviceAccount.annotations) }}
{{- end }}

{{- if .Values.rbac.create }}
{{- $role := dict
  "root" .
  "name" (include "flotilla.fullname" .)
  "account" (dict "name" (include "flotilla.serviceAccountName" .) "namespace" (include "flotilla.namespace" .))
  "labels" (dict "flotilla.io/operator" (include "flotilla.operatorName" .))
  "annotations" (dict "flotilla.io/serves" (include "flotilla.claim" .)) }}
{{- range $namespace, $rules := include "flotilla.rulesByNamespace" . | fromYaml }}
{{ include "flotilla.boundRole" (merge (dict "namespace" $namespace "cluster" (eq $namespace "*") "rules" $rules) $role) }}
{{- end }}
{{- end }}
{{- end }}

{{/* The additions to the built-in roles. Kubernetes itself adds `view` to `edit`, and `edit` to `admin`. */}}
{{- define "flotilla.aggregatedRoles" -}}
{{- $rights := .Files.Get "generated/rights.yaml" | fromYaml }}
{{- $levels := list }}
{{- if dig "aggregateClusterRoles" (include "flotilla.installsCrds" .) .Values.rbac }}{{ $levels = list "view" "edit" }}{{ end }}
{{- if .Values.rbac.allowTeamInstalls }}{{ $levels = append $levels "admin" }}{{ end }}
{{- range $level := and .Values.rbac.create (not .Values.rbac.namespaced) | ternary $levels list }}
{{- with get $rights $level }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{- $labels := dict (printf "rbac.authorization.k8s.io/aggregate-to-%s" $level) "true" }}
{{ include "flotilla.metadata" (dict "root" $ "name" (include "flotilla.suffixed" (list $ $level)) "cluster" true "labels" $labels) }}
rules: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
{{- end }}

{{/* The operator's rules that hold under these values, by namespace; "*" is the cluster. */}}
{{- define "flotilla.rulesByNamespace" -}}
{{- $watched := include "flotilla.watchNamespaces" . | fromYamlArray }}
{{- $rules := dict }}
{{- range $grant := (.Files.Get "generated/rights.yaml" | fromYaml).operator }}
  {{- $namespaces := list "*" }}
  {{- if eq .scope "watched" }}
    {{- $namespaces = $watched | default $namespaces }}
  {{- else if eq .scope "operator" }}
    {{- $namespaces = list (include "flotilla.namespace" $) }}
  {{- else if eq .scope "namespace" }}
    {{- $namespaces = list .name }}
  {{- else if eq .scope "value" }}
    {{- $value := get $.Values .name }}
    {{- $namespaces = kindIs "slice" $value | ternary $value (list $value) }}
  {{- end }}
  {{- range $value, $isSet := .when }}
    {{- if eq (empty (eq $value "watchNamespaces" | ternary $watched (get $.Values $value))) $isSet }}{{ $namespaces = list }}{{ end }}
  {{- end }}
  {{- range $namespaces }}
    {{- $_ := set $rules . (concat (get $rules . | default list) $grant.rules | uniq) }}
  {{- end }}
{{- end }}
{{- toYaml $rules }}
{{- end }}

{{/* A role and its binding. Takes what "flotilla.metadata" takes, with `rules` and the `account` to bind. */}}
{{- define "flotilla.boundRole" -}}
{{- $kind := .cluster | default false | ternary "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
{{ include "flotilla.metadata" . }}
rules: {{- toYaml .rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
{{ include "flotilla.metadata" . }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ .name | quote }}
subjects:
  - kind: ServiceAccount
    name: {{ .account.name | quote }}
    namespace: {{ .account.namespace | quote }}
{{- end }}
