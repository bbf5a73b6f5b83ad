{{/* Takes a dict of registry, repository, tag and digest. */}}
{{- define "flotilla.imageReference" -}}
{{ with .registry }}{{ trimSuffix "/" . }}/{{ end }}{{ .repository }}{{ with .tag }}:{{ . }}{{ end }}{{ with .digest }}@{{ . }}{{ end }}
{{- end }}

{{/* No image is published. Until the user names a registry, the host is one that can never resolve. */}}
{{- define "flotilla.image" -}}
{{- $image := deepCopy .Values.image }}
{{- if not (regexMatch "^([^/]*[.:][^/]*|localhost)/" $image.repository) }}
  {{- $_ := set $image "registry" (coalesce $image.registry .Values.global.operatorRegistry .Values.global.imageRegistry "registry.invalid") }}
{{- end }}
{{- $_ := set $image "tag" ($image.tag | default (replace "+" "_" .Chart.AppVersion)) }}
{{- include "flotilla.imageReference" $image }}
{{- end }}

{{/* Takes (list $ image). */}}
{{- define "flotilla.workloadImage" -}}
{{- $image := deepCopy (last .) }}
{{- with (first .).Values.global.imageRegistry }}{{ $_ := set $image "registry" . }}{{ end }}
{{- include "flotilla.imageReference" $image }}
{{- end }}

{{/* The names in two lists of pull Secrets, joined by commas. An entry is a name, or `name: ...`. */}}
{{- define "flotilla.secretNames" -}}
{{- $names := list }}
{{- range concat (first . | default list) (last . | default list) }}
  {{- if kindIs "string" . }}{{ $names = append $names . }}{{ else }}{{ $names = append $names .name }}{{ end }}
{{- end }}
{{- uniq $names | join "," }}
{{- end }}
