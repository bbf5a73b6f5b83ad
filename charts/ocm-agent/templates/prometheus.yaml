{{- if include "flotilla.installsOperator" . }}
{{- /* The gauge behind the alert on a bad pull secret is served by the operator, in the operator's own namespace. */}}
{{- if .Values.agent.createPrometheusRole }}
{{- $object := dict "root" . "name" (include "flotilla.suffixed" (list . "prometheus")) }}
{{ include "flotilla.boundRole" (merge $object (include "ocm-agent.prometheusRole" . | fromYaml)) }}
{{- end }}
{{- end }}
