{{/* CRDs are templates, because Helm never upgrades what is in crds/. */}}
{{- define "flotilla.crds" -}}
{{- if include "flotilla.installsCrds" . }}
{{- $settings := include "flotilla.settings" . | fromYaml }}
{{- range $path, $_ := .Files.Glob "generated/crds/*.yaml" }}
{{- $text := $.Files.Get $path }}
{{- /* Before 1.30, a stored resource past a limit takes no update, not even a finalizer's removal. The operator checks the limits too. */}}
{{- if semverCompare "<1.30.0-0" $.Capabilities.KubeVersion.Version }}
{{- $text = regexReplaceAll `(?m)^ +max(Items|Properties): \d+\n` $text "" }}
{{- end }}
{{- $crd := fromYaml $text }}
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
