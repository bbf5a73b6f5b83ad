{{/* CRDs are templates, because Helm never upgrades what is in crds/. */}}
{{- define "flotilla.crds" -}}
{{- if include "flotilla.installsCrds" . }}
{{- $settings := include "flotilla.settings" . | fromYaml }}
{{- range $path, $_ := .Files.Glob "generated/crds/*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- if not (and $settings.spareForeignCrds (include "flotilla.isForeign" (list $crd.apiVersion $crd.kind $crd.metadata.name))) }}
---
apiVersion: {{ $crd.apiVersion }}
kind: {{ $crd.kind }}
{{ include "flotilla.metadata" (dict "root" $ "name" $crd.metadata.name "cluster" true "keep" $.Values.crds.keep "confirm" true) }}
spec: {{- toYaml $crd.spec | nindent 2 }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
