{{/*
Everything that an operator's chart installs. The chart supplies:
  generated/               CRDs, rights and dashboard, written by `node tools/generate.ts`
  "<operator>.settings"    a template that gives YAML: `flags`, and optionally `env`, `volumes`, `volumeMounts`,
                           `finalized` (which resources carry a finalizer, for the notes),
                           and `spareForeignCrds` to leave alone a CRD that no Flotilla chart installed
*/}}
{{- define "flotilla.operator" -}}
{{- include "flotilla.checkMode" . }}
{{ include "flotilla.crds" . }}
{{ include "flotilla.aggregatedRoles" . }}
{{- if include "flotilla.installsOperator" . }}
{{ include "flotilla.rbac" . }}
{{ include "flotilla.deployments" . }}
{{ include "flotilla.networkPolicy" . }}
{{ include "flotilla.monitoring" . }}
{{- end }}
{{- range .Values.extraObjects }}
---
{{ tpl (kindIs "string" . | ternary . (toYaml .)) $ }}
{{- end }}
{{- end }}

{{- define "flotilla.settings" -}}
{{ include (printf "%s.settings" (include "flotilla.operatorName" .)) . }}
{{- end }}
