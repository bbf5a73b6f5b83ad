{{- if include "flotilla.installsOperator" . }}
{{- /* What the agents run under. It is kept at uninstall, since they go on running. */}}
{{- $namespace := .Values.agentNamespace }}
{{- $object := dict "root" . "name" "ocm-agent" "namespace" $namespace "keep" true }}

{{- if and .Values.agent.createNamespace (ne $namespace .Release.Namespace) }}
{{- if not (include "flotilla.isForeign" (list "v1" "Namespace" $namespace)) }}
---
apiVersion: v1
kind: Namespace
{{- $labels := .Values.agent.createPrometheusRole | ternary (dict "openshift.io/cluster-monitoring" "true") dict }}
{{ include "flotilla.metadata" (dict "root" . "name" $namespace "cluster" true "keep" true "labels" $labels) }}
{{- end }}
{{- end }}

{{- if .Values.agent.createServiceAccount }}
---
apiVersion: v1
kind: ServiceAccount
{{ include "flotilla.metadata" $object }}
{{- end }}

{{- if .Values.agent.createRole }}
{{ include "flotilla.boundRole" (merge (include "ocm-agent.agentRole" . | fromYaml) $object) }}
{{- end }}

{{- if .Values.agent.createPrometheusRole }}
{{ include "flotilla.boundRole" (merge (include "ocm-agent.prometheusRole" . | fromYaml) $object) }}
{{- end }}
{{- end }}
