{{/*
Takes (list $ image), of which the image is a dict of registry, repository, tag and digest.
Packaging puts its digests in an annotation, by repository and tag. As values, they would outrank a user's tag.
*/}}
{{- define "flotilla.imageReference" -}}
{{- $packaged := index (first .).Chart.Annotations "flotilla.io/digests" | default "{}" | fromJson }}
{{- with last . }}
  {{- with .registry }}{{ trimSuffix "/" . }}/{{ end }}{{ .repository }}{{ with .tag }}:{{ . }}{{ end }}
  {{- with .digest | default (get $packaged (printf "%v:%v" .repository .tag)) }}@{{ . }}{{ end }}
{{- end }}
{{- end }}

{{/* No image is published. Until the user names a registry, the host is one that can never resolve. */}}
{{- define "flotilla.image" -}}
{{- $image := deepCopy .Values.image }}
{{- if not (regexMatch "^([^/]*[.:][^/]*|localhost)/" $image.repository) }}
  {{- $_ := set $image "registry" (coalesce $image.registry .Values.global.operatorRegistry .Values.global.imageRegistry "registry.invalid") }}
{{- end }}
{{- $_ := set $image "tag" ($image.tag | default (replace "+" "_" .Chart.AppVersion)) }}
{{- include "flotilla.imageReference" (list . $image) }}
{{- end }}

{{/* Takes (list $ image). */}}
{{- define "flotilla.workloadImage" -}}
{{- $image := deepCopy (last .) }}
{{- /* No path on Docker Hub starts with a host, so this repository brings its own registry. */}}
{{- if and (eq ($image.registry | default "") "docker.io") (regexMatch "^([^/]*[.:][^/]*|localhost)/" $image.repository) }}
  {{- $_ := set $image "registry" "" }}
{{- end }}
{{- with (first .).Values.global.imageRegistry }}{{ $_ := set $image "registry" . }}{{ end }}
{{- include "flotilla.imageReference" (list (first .) $image) }}
{{- end }}

{{/* The names in two lists of pull Secrets, joined by commas. An entry is a name, or `name: ...`. */}}
{{- define "flotilla.secretNames" -}}
{{- $names := list }}
{{- range concat (first . | default list) (last . | default list) }}
  {{- if kindIs "string" . }}{{ $names = append $names . }}{{ else }}{{ $names = append $names .name }}{{ end }}
{{- end }}
{{- uniq $names | join "," }}
{{- end }}
