{{/* Each alert has a section in docs/monitoring.md. In a summary, <label> stands for that label's value. */}}
{{- define "flotilla.alerts" -}}
{{- $job := printf "job=%q, namespace=%q" (include "flotilla.metricsService" .) (include "flotilla.namespace" .) }}
{{- $operator := include "flotilla.operatorName" . }}
- alert: FlotillaOperatorDown
  expr: absent(up{ {{- $job -}} } == 1)
  for: 5m
  labels: {severity: critical}
  summary: No replica of the {{ $operator }} operator answers.
{{- if .Values.leaderElection.enabled }}
{{- range include "flotilla.shards" . | fromYamlArray }}
{{- if .replicas }}
- alert: FlotillaNoLeader
  expr: absent(leader_election_master_status{ {{- $job }}, name={{ quote .lease }}} == 1) and on () up{ {{- $job -}} } == 1
  for: 5m
  labels: {severity: critical, lease: {{ quote .lease }}}
  summary: No replica of the {{ $operator }} operator holds the Lease {{ .lease }}.
{{- end }}
{{- end }}
{{- end }}
- alert: FlotillaResourceStalled
  expr: max by (kind, resource_namespace, name, reason) (flotilla_resource_not_ready{ {{- $job }}, state="stalled"})
  for: 5m
  labels: {severity: warning}
  summary: <kind> <resource_namespace>/<name> is stalled (<reason>).
- alert: FlotillaResourceNotReady
  expr: max by (kind, resource_namespace, name) (flotilla_resource_not_ready{ {{- $job }}, state=~"reconciling|waiting"})
  for: 30m
  labels: {severity: warning}
  summary: <kind> <resource_namespace>/<name> has not been Ready for 30 minutes.
{{- /* The time is counted apart from the reason, which may change while a pod keeps crashing. */}}
{{- $down := printf "(flotilla_workload_down{%s})" $job }}
- alert: FlotillaWorkloadDown
  expr: >-
    max by (kind, resource_namespace, name, reason) {{ $down }}
    and on (kind, resource_namespace, name)
    count_over_time((max by (kind, resource_namespace, name) {{ $down }})[5m:1m]) >= 5
  for: 0m
  labels: {severity: critical}
  summary: No pod of <kind> <resource_namespace>/<name> is up (<reason>).
- alert: FlotillaApprovalNeeded
  expr: max by (kind, resource_namespace, name) (flotilla_approval_needed{ {{- $job -}} }) > 0
  for: 5m
  labels: {severity: warning}
  summary: A change to <kind> <resource_namespace>/<name> waits for approval.
- alert: FlotillaRolloutHalted
  expr: max by (kind, resource_namespace, name) (flotilla_rollout_halted{ {{- $job -}} }) > 0
  for: 5m
  labels: {severity: warning}
  summary: <kind> <resource_namespace>/<name> is unhealthy after an update, so the others are not being updated.
{{- /* A halted rollout has its own alert, and a long one that makes progress needs none. */}}
{{- $pending := printf "sum by (controller) (flotilla_updates_pending{%s}%%s)" $job }}
- alert: FlotillaUpdatesPending
  expr: >-
    {{ printf $pending "" }} > 0
    unless {{ printf $pending "" }} < {{ printf $pending " offset 30m" }}
    unless on () flotilla_rollout_halted{ {{- $job -}} } > 0
  for: 1h
  labels: {severity: warning}
  summary: The staged restarts of the <controller> controller have made no progress for an hour.
- alert: FlotillaRestartOverdue
  expr: >-
    time() - min by (kind, resource_namespace, name) (flotilla_restart_pending_since_timestamp_seconds{ {{- $job -}} })
    > 14 * 86400
  for: 1h
  labels: {severity: warning}
  summary: A restart of <kind> <resource_namespace>/<name> has waited for over two weeks.
- alert: FlotillaResourcePaused
  expr: max by (kind, resource_namespace, name) (flotilla_resource_not_ready{ {{- $job }}, state="paused"})
  for: 24h
  labels: {severity: info}
  summary: <kind> <resource_namespace>/<name> has been paused for a day.
- alert: FlotillaResourceTerminating
  expr: max by (kind, resource_namespace, name) (flotilla_resource_not_ready{ {{- $job }}, state="terminating"})
  for: 30m
  labels: {severity: warning}
  summary: <kind> <resource_namespace>/<name> has been terminating for 30 minutes.
{{- /* A stalled resource counts as an error too, and has its own alert. */}}
- alert: FlotillaReconcileErrors
  expr: >-
    sum by (controller) (increase(controller_runtime_reconcile_errors_total{ {{- $job -}} }[10m])
    - increase(controller_runtime_terminal_reconcile_errors_total{ {{- $job -}} }[10m])) > 2
  for: 15m
  labels: {severity: warning}
  summary: The <controller> controller keeps failing.
- alert: FlotillaWatchStale
  expr: max by (kind) (flotilla_watch_age_seconds{ {{- $job -}} }) > 300
  for: 5m
  labels: {severity: warning}
  summary: The {{ $operator }} operator has heard nothing of <kind> objects for over 5 minutes.
{{- $left := printf "min by (resource_namespace, name, secret) (flotilla_certificate_expiry_timestamp_seconds{%s}) - time()" $job }}
{{- $why := printf "max by (resource_namespace, name, reason) (flotilla_resource_not_ready{%s})" $job }}
{{- /* The minute is for a renewal after an outage of the operator. */}}
- alert: FlotillaCertificateExpired
  expr: >-
    ({{ $left }} < 0)
    * on (resource_namespace, name) group_left (reason) topk by (resource_namespace, name) (1, {{ $why }})
    or on (resource_namespace, name, secret) label_replace({{ $left }} < 0, "reason", "CertificateExpired", "", "")
  for: 1m
  labels: {severity: critical}
  summary: The certificate in <resource_namespace>/<secret>, which <name> uses, has expired (<reason>).
- alert: FlotillaCertificateExpiring
  expr: {{ $left }} < 7 * 86400
  for: 15m
  labels: {severity: warning}
  summary: The certificate in <resource_namespace>/<secret> has less than 7 days left.
{{- if eq $operator "interconnect" }}
{{- /* The labels come from each mesh's PodMonitor. A router counts the others that it knows, in linked meshes too. */}}
{{- $known := `by (resource_namespace, interconnect) (max by (resource_namespace, interconnect, pod) (qdr_routers_total{router_role="interior"}))` }}
- alert: FlotillaMeshSplit
  expr: min {{ $known }} + 1 < count {{ $known }} or min {{ $known }} < max {{ $known }}
  for: 5m
  labels: {severity: critical}
  summary: Some routers of the mesh <resource_namespace>/<interconnect> do not know each other.
- alert: FlotillaMeshMessagesUndelivered
  expr: >-
    sum by (resource_namespace, interconnect) (qdr_deliveries_stuck_total{interconnect!=""}) > 0
    or sum by (resource_namespace, interconnect) (rate(qdr_dropped_presettled_deliveries_total{interconnect!=""}[5m])) > 0
  for: 10m
  labels: {severity: warning}
  summary: Messages are stuck or being dropped in the mesh <resource_namespace>/<interconnect>.
{{- end }}
{{- end }}

{{/* Takes (list $ prometheusRule). */}}
{{- define "flotilla.alertRules" -}}
{{- $ := first . }}
{{- $settings := last . }}
{{- $source := dict "operator" (include "flotilla.operatorName" $) "namespace" (include "flotilla.namespace" $) }}
{{- $rules := list }}
{{- $known := list "FlotillaNoLeader" }}
{{- range $alert := include "flotilla.alerts" $ | fromYamlArray }}
  {{- $known = append $known .alert }}
  {{- $annotations := dict "summary" (regexReplaceAll "<([a-z_]+)>" .summary "{{ $$labels.${1} }}") }}
  {{- with $settings.runbookUrl }}{{ $_ := set $annotations "runbook_url" (printf "%s#%s" . (lower $alert.alert)) }}{{ end }}
  {{- $labels := mergeOverwrite .labels $source ($settings.alertLabels | default dict) }}
  {{- if not (has .alert ($settings.disabledAlerts | default list)) }}
    {{- $rules = append $rules (dict "alert" .alert "expr" .expr "for" .for "labels" $labels "annotations" $annotations) }}
  {{- end }}
{{- end }}
{{- range $settings.disabledAlerts }}
  {{- if not (has . $known) }}{{ fail (printf "monitoring.prometheusRule.disabledAlerts: there is no alert %s" .) }}{{ end }}
{{- end }}
{{- toYaml $rules }}
{{- end }}
