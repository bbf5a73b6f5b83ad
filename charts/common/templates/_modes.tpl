{{/* What a release installs. Each of the first two gives "true" or nothing. */}}
{{- define "flotilla.installsCrds" -}}
{{- if and .Values.crds.enabled .Values.global.crds.enabled (not .Values.rbac.namespaced) }}true{{ end }}
{{- end }}

{{/* Wrap each of a chart's own templates in this, so that `crds.only` leaves it out. */}}
{{- define "flotilla.installsOperator" -}}
{{- if not (or .Values.crds.only .Values.global.crds.only) }}true{{ end }}
{{- end }}

{{/* A YAML list. Empty means all. */}}
{{- define "flotilla.watchNamespaces" -}}
{{- $own := .Values.rbac.namespaced | ternary (list (include "flotilla.namespace" .)) list }}
{{- .Values.watchNamespaces | default $own | uniq | toYaml }}
{{- end }}

{{- define "flotilla.checkMode" -}}
{{- $obstacle := (.Files.Get "generated/rights.yaml" | fromYaml).needsCluster }}
{{- range $value := list "namespaced" "allowTeamInstalls" }}
  {{- if and $obstacle (get $.Values.rbac $value) }}
    {{- fail (printf "rbac.%s cannot be used. %s" $value $obstacle) }}
  {{- end }}
{{- end }}
{{- if and .Values.crds.only (not (include "flotilla.installsCrds" .)) }}
  {{- fail "crds.only would install nothing, since crds.enabled is false or rbac.namespaced is true" }}
{{- end }}
{{- if and .Values.rbac.allowTeamInstalls (not (and .Values.rbac.create (include "flotilla.installsCrds" .))) }}
  {{- fail "rbac.allowTeamInstalls belongs in the release that installs the CRDs, and needs rbac.create" }}
{{- end }}
{{- end }}
