{{- define "interconnect.settings" -}}
flags:
  router-image: {{ include "flotilla.workloadImage" (list . .Values.routerImage) | quote }}
  skupper-router-image: {{ include "flotilla.workloadImage" (list . .Values.skupperRouterImage) | quote }}
{{- end }}
