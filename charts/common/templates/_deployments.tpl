{{- define "flotilla.deployments" -}}
{{- $values := .Values }}
{{- $settings := include "flotilla.settings" . | fromYaml }}
{{- range $shard := include "flotilla.shards" . | fromYamlArray }}
{{- if and (gt (int .replicas) 1) (not $values.leaderElection.enabled) }}
  {{- fail "More than one replica needs leaderElection.enabled, or the replicas would undo each other's work" }}
{{- end }}
{{- $component := dict "app.kubernetes.io/component" .component }}
{{- $selector := merge (include "flotilla.selectorLabels" $ | fromYaml) $component }}
{{- $metadata := include "flotilla.metadata" (dict "root" $ "name" .name "labels" $component) }}
---
apiVersion: apps/v1
kind: Deployment
{{ $metadata }}
spec:
  replicas: {{ int .replicas }}
  strategy: {{- include "flotilla.strategy" $ | nindent 4 }}
  selector:
    matchLabels: {{- toYaml $selector | nindent 6 }}
  template:
    metadata:
      labels: {{- include "flotilla.labels" (list $ (merge (dict) $component ($values.podLabels | default dict))) | nindent 8 }}
      {{- with $values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "flotilla.serviceAccountName" $ | quote }}
      automountServiceAccountToken: true
      enableServiceLinks: false
      securityContext: {{- toYaml ($values.podSecurityContext | default dict) | nindent 8 }}
      containers:
        - {{- include "flotilla.container" (dict "root" $ "shard" $shard "settings" $settings) | nindent 10 }}
      {{- with concat ($settings.volumes | default list) ($values.volumes | default list) }}
      volumes: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with include "flotilla.secretNames" (list $values.global.imagePullSecrets $values.imagePullSecrets) }}
      imagePullSecrets:
        {{- range splitList "," . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- with $values.priorityClassName | default $values.global.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      {{- range $field, $value := pick $values "nodeSelector" "affinity" "tolerations" }}
      {{- with $value }}
      {{ $field }}: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      {{- with $values.topologySpreadConstraints }}
      topologySpreadConstraints:
        {{- range . }}
        - {{- set (deepCopy .) "labelSelector" (.labelSelector | default (dict "matchLabels" $selector)) | toYaml | nindent 10 }}
        {{- end }}
      {{- end }}
{{- if and $values.podDisruptionBudget.enabled (gt (int .replicas) 1) }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ $metadata }}
spec:
  maxUnavailable: {{ $values.podDisruptionBudget.maxUnavailable }}
  {{- if semverCompare ">=1.27.0-0" $.Capabilities.KubeVersion.Version }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  {{- end }}
  selector:
    matchLabels: {{- toYaml $selector | nindent 6 }}
{{- end }}
{{- end }}
{{- end }}

{{/*
The server refuses Recreate while `rollingUpdate` is set, and a server-side apply removes only fields that the same
manager set. So Helm always sets it, and never leaves that to the server's defaults.
*/}}
{{- define "flotilla.strategy" -}}
{{- $strategy := $.Values.strategy | default dict }}
{{- $type := $strategy.type | default (or $.Values.leaderElection.enabled $strategy.rollingUpdate | empty | ternary "Recreate" "RollingUpdate") }}
{{- if ne $type "Recreate" }}
  {{- $rolling := $strategy.rollingUpdate | default dict }}
  {{- toYaml (dict "type" $type "rollingUpdate" (dict "maxSurge" (dig "maxSurge" "25%" $rolling) "maxUnavailable" (dig "maxUnavailable" "25%" $rolling))) }}
{{- else -}}
type: Recreate
{{- end }}
{{- end }}
