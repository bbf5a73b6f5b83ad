{{- define "console-plugin.settings" -}}
{{- $images := list }}
{{- range .Values.pluginImages }}
  {{- $images = append $images (printf "%s=%s" .from (include "flotilla.workloadImage" (list $ .))) }}
{{- end }}
# NetObserv's own CRD describes far more than the console.
spareForeignCrds: true
flags:
  console-plugin-images: {{ join ";" $images | quote }}
  standalone-image: {{ include "flotilla.workloadImage" (list . .Values.standaloneImage) | quote }}
  {{- with .Values.netObservRelease }}
  netobserv-release: {{ quote . }}
  {{- end }}
  {{- with .Values.configOverrides }}
  config-overrides: {{ toJson . | quote }}
  {{- end }}
  beside-netobserv: {{ .Values.besideNetObserv }}
  certificate-namespaces: {{ toJson .Values.certificateNamespaces }}
{{- end }}
