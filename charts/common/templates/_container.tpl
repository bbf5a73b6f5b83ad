{{/* The templates of this file take a dict of root, shard and settings. */}}
{{- define "flotilla.container" -}}
{{- $values := .root.Values -}}
name: operator
image: {{ include "flotilla.image" .root | quote }}
imagePullPolicy: {{ $values.image.pullPolicy }}
args: {{- include "flotilla.args" . | trim | nindent 2 }}
env: {{- include "flotilla.env" . | nindent 2 }}
ports:
  - name: metrics
    containerPort: 8080
  - name: health
    containerPort: 8081
{{- range $probe, $path := dict "livenessProbe" "/healthz" "readinessProbe" "/readyz" }}
{{- $own := get $values $probe | default dict | deepCopy }}
{{- $handler := pick $own "exec" "tcpSocket" "grpc" | empty | ternary (dict "httpGet" (dict "path" $path "port" "health")) dict }}
{{ $probe }}: {{- merge $own $handler | toYaml | nindent 2 }}
{{- end }}
resources: {{- toYaml (.shard.resources | default dict) | nindent 2 }}
securityContext: {{- toYaml ($values.containerSecurityContext | default dict) | nindent 2 }}
terminationMessagePolicy: FallbackToLogsOnError
{{- with concat (.settings.volumeMounts | default list) ($values.volumeMounts | default list) }}
volumeMounts: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{/* A flag whose value is empty or false is left out. */}}
{{- define "flotilla.args" -}}
{{- $values := .root.Values }}
{{- $shared := $values.global.children }}
{{- $staged := $values.stagedRestarts }}
{{- $flags := dict
  "metrics-bind-address" ":8080"
  "health-probe-bind-address" ":8081"
  "leader-elect" $values.leaderElection.enabled
  "leader-elect-id" (and $values.leaderElection.enabled .shard.lease)
  "log-level" $values.logLevel
  "concurrent" $values.concurrent
  "staged-restarts" (toString $staged.enabled)
  "staged-restarts-first" $staged.first
  "staged-restarts-at-once" $staged.atOnce
  "staged-restarts-soak-seconds" (toJson $staged.soakSeconds)
  "restart-window" (trim (default "" $values.restartWindow))
  "watch-namespaces" (include "flotilla.watchNamespaces" .root | fromYamlArray)
  "watch-label-selector" .shard.selector
  "child-labels" (mergeOverwrite (dict) ($shared.labels | default dict) ($values.children.labels | default dict))
  "child-annotations" (mergeOverwrite (dict) ($shared.annotations | default dict) ($values.children.annotations | default dict))
  "workload-pull-secrets" (include "flotilla.secretNames" (list $shared.imagePullSecrets $values.children.imagePullSecrets)) }}
{{- range $flag, $value := merge $flags .settings.flags }}
{{- if $value }}
{{- if kindIs "slice" $value }}{{ $value = join "," $value }}{{ else if not (kindIs "string" $value) }}{{ $value = toJson $value }}{{ end }}
{{- /* The kubelet would expand $(NAME). */}}
- {{ printf "--%s=%s" $flag $value | replace "$" "$$" | quote }}
{{- end }}
{{- end }}
{{- range $values.extraArgs }}
- {{ quote . }}
{{- end }}
{{- end }}

{{- define "flotilla.env" -}}
{{- $extra := .root.Values.extraEnv | default list }}
{{- $ours := list (dict "name" "POD_NAMESPACE" "valueFrom" (dict "fieldRef" (dict "fieldPath" "metadata.namespace"))) }}
{{- if and .root.Values.rbac.create .root.Values.warnOfOtherReleases }}
  {{- $ours = append $ours (dict "name" "FLOTILLA_SERVES" "value" (include "flotilla.claim" .root)) }}
{{- end }}
{{- with ((.shard.resources).limits).memory }}
  {{- $heap := include "flotilla.mebibytes" . | float64 | mulf 0.75 | int }}
  {{- $ours = append $ours (dict "name" "NODE_OPTIONS" "value" (printf "--max-old-space-size=%d" $heap)) }}
{{- end }}
{{- $replaced := dict }}
{{- range $extra }}{{ $_ := set $replaced .name true }}{{ end }}
{{- $env := list }}
{{- range concat $ours (.settings.env | default list) }}
  {{- if not (hasKey $replaced .name) }}{{ $env = append $env . }}{{ end }}
{{- end }}
{{- concat $env $extra | toYaml }}
{{- end }}

{{/* Takes a memory limit. */}}
{{- define "flotilla.mebibytes" -}}
{{- $units := dict "" 1 "k" 1e3 "M" 1e6 "G" 1e9 "T" 1e12 "Ki" 1024 "Mi" 1048576 "Gi" 1073741824 "Ti" 1099511627776 }}
{{- $amount := regexFind "^[0-9.]+([eE][-+]?[0-9]+)?" (toString .) }}
{{- $mebibytes := divf (mulf $amount (get $units (trimPrefix $amount (toString .)) | default 0)) 1048576 }}
{{- if lt $mebibytes 64.0 }}
  {{- fail (printf "resources.limits.memory must be a quantity of at least 64Mi, not %v" .) }}
{{- end }}
{{- int $mebibytes }}
{{- end }}
