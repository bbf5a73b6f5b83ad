{{- define "flotilla.metricsService" -}}
{{- $name := include "flotilla.suffixed" (list . "metrics") }}
{{- /* A release's name may start with a digit, and a Service's may not. */}}
{{- regexMatch "^[a-z]" $name | ternary $name (include "flotilla.shorten" (printf "flotilla-%s" $name)) }}
{{- end }}

{{/* Takes a duration as Prometheus writes it. */}}
{{- define "flotilla.milliseconds" -}}
{{- $units := dict "ms" 1 "s" 1000 "m" 60000 "h" 3600000 "d" 86400000 }}
{{- $total := 0 }}
{{- range regexFindAll "[0-9]+[a-z]+" . -1 }}
  {{- $total = add $total (mul (regexFind "[0-9]+" . | atoi) (get $units (regexFind "[a-z]+" .))) }}
{{- end }}
{{- $total }}
{{- end }}

{{/* Takes the serviceMonitor values. The Prometheus Operator ignores a monitor whose timeout is longer than its interval. */}}
{{- define "flotilla.scrapeTimeout" -}}
{{- $interval := include "flotilla.milliseconds" .interval | int }}
{{- if eq $interval 0 }}
  {{- fail "monitoring.serviceMonitor.interval must be more than 0" }}
{{- else if le (include "flotilla.milliseconds" .scrapeTimeout | int) $interval }}
  {{- .scrapeTimeout }}
{{- else if eq .scrapeTimeout "30s" }}
  {{- .interval }}
{{- else }}
  {{- fail (printf "monitoring.serviceMonitor.scrapeTimeout (%s) is longer than the interval (%s), so Prometheus would not scrape" .scrapeTimeout .interval) }}
{{- end }}
{{- end }}

{{- define "flotilla.monitoring" -}}
{{- $monitoring := mergeOverwrite (deepCopy .Values.global.monitoring) (.Values.monitoring | default dict) }}
{{- $annotations := dict }}
{{- if and $monitoring.scrapeAnnotations (not $monitoring.serviceMonitor.enabled) }}
  {{- $annotations = dict "prometheus.io/scrape" "true" "prometheus.io/port" "8080" "prometheus.io/path" "/metrics" }}
{{- end }}
---
apiVersion: v1
kind: Service
{{ include "flotilla.metadata" (dict "root" . "name" (include "flotilla.metricsService" .) "annotations" $annotations) }}
spec:
  selector: {{- include "flotilla.selectorLabels" . | nindent 4 }}
  ports:
    - name: metrics
      port: 8080
      targetPort: metrics

{{- with $monitoring.serviceMonitor }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "flotilla.metadata" (dict "root" $ "labels" .labels) }}
spec:
  selector:
    matchLabels: {{- include "flotilla.selectorLabels" $ | nindent 6 }}
  endpoints:
    - port: metrics
      interval: {{ .interval }}
      scrapeTimeout: {{ include "flotilla.scrapeTimeout" . }}
{{- end }}
{{- end }}

{{- with $monitoring.prometheusRule }}
{{- if .enabled }}
{{- if not $monitoring.serviceMonitor.enabled }}
  {{- fail "monitoring.prometheusRule needs monitoring.serviceMonitor.enabled: the alerts read the job that it scrapes" }}
{{- end }}
{{- if ge (include "flotilla.milliseconds" $monitoring.serviceMonitor.interval | int) 300000 }}
  {{- fail "monitoring.prometheusRule needs a monitoring.serviceMonitor.interval under 5m: Prometheus ignores older samples" }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "flotilla.metadata" (dict "root" $ "labels" .labels) }}
spec:
  groups:
    - name: flotilla-{{ include "flotilla.operatorName" $ }}
      rules: {{- include "flotilla.alertRules" (list $ .) | nindent 8 }}
{{- end }}
{{- end }}

{{- with $monitoring.grafanaDashboard }}
{{- if .enabled }}
---
apiVersion: v1
kind: ConfigMap
{{ include "flotilla.metadata" (dict "root" $ "name" (include "flotilla.suffixed" (list $ "dashboard")) "namespace" .namespace "labels" .labels) }}
data:
  flotilla-{{ include "flotilla.operatorName" $ }}.json: {{ $.Files.Get "generated/dashboard.json" | fromJson | toJson | quote }}
{{- end }}
{{- end }}
{{- end }}
