{{- define "flotilla.operatorName" -}}
{{ index .Chart.Annotations "flotilla.io/operator" }}
{{- end }}

{{- define "flotilla.namespace" -}}
{{ .Values.namespaceOverride | default .Release.Namespace }}
{{- end }}

{{/* Fits a name into 63 characters. The hash keeps two long names apart. */}}
{{- define "flotilla.shorten" -}}
{{ gt (len .) 63 | ternary (printf "%s-%s" (trunc 54 . | trimSuffix "-") (sha256sum . | trunc 8)) . }}
{{- end }}

{{/* Never the operator's bare name, which its workloads may have (ocm-agent's do). */}}
{{- define "flotilla.fullname" -}}
{{- $name := .Values.nameOverride | default .Chart.Name }}
{{- $release := .Release.Name | replace "." "-" }}
{{- if .Values.fullnameOverride }}
  {{- .Values.fullnameOverride }}
{{- else if eq $release $name }}
  {{- printf "%s-controller" $name }}
{{- else if hasSuffix (printf "-%s" $name) $release }}
  {{- $release }}
{{- else }}
  {{- include "flotilla.shorten" (printf "%s-%s" $release $name) }}
{{- end }}
{{- end }}

{{/* Takes (list $ suffix). */}}
{{- define "flotilla.suffixed" -}}
{{ include "flotilla.shorten" (printf "%s-%s" (include "flotilla.fullname" (first .)) (last .)) }}
{{- end }}

{{- define "flotilla.serviceAccountName" -}}
{{- if .Values.serviceAccount.create }}
  {{- .Values.serviceAccount.name | default (include "flotilla.fullname" .) }}
{{- else }}
  {{- required "serviceAccount.name is required when serviceAccount.create is false" .Values.serviceAccount.name }}
{{- end }}
{{- end }}

{{/* A Deployment's selector cannot change, so one that exists keeps its label when only `nameOverride` changes. */}}
{{- define "flotilla.nameLabel" -}}
{{- if not (hasKey .Values "_nameLabel") }}
  {{- $live := lookup "apps/v1" "Deployment" (include "flotilla.namespace" .) (include "flotilla.fullname" .) }}
  {{- $selector := dig "spec" "selector" "matchLabels" dict $live }}
  {{- $kept := eq (get $selector "app.kubernetes.io/instance") .Release.Name | ternary (get $selector "app.kubernetes.io/name") "" }}
  {{- $_ := set .Values "_nameLabel" (coalesce $kept .Values.nameOverride .Chart.Name) }}
{{- end }}
{{- .Values._nameLabel }}
{{- end }}

{{- define "flotilla.selectorLabels" -}}
app.kubernetes.io/name: {{ include "flotilla.nameLabel" . | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/part-of: flotilla
{{- end }}

{{- define "flotilla.labelValue" -}}
{{ regexReplaceAll "[^a-zA-Z0-9]+$" (replace "+" "_" . | trunc 63) "" }}
{{- end }}

{{/* Takes (list $ labels). A user's label never replaces one that a selector reads. */}}
{{- define "flotilla.labels" -}}
{{- $ := first . }}
{{- /* Flux adds +COMMIT to a chart's version. In a pod's label, that would restart it at every commit. */}}
{{- $version := splitList "+" $.Chart.Version | first }}
{{- $ours := dict
  "app.kubernetes.io/managed-by" $.Release.Service
  "app.kubernetes.io/version" (include "flotilla.labelValue" $.Chart.AppVersion)
  "helm.sh/chart" (include "flotilla.labelValue" (printf "%s-%s" $.Chart.Name $version)) }}
{{- $selector := include "flotilla.selectorLabels" $ | fromYaml }}
{{- mergeOverwrite (dict) ($.Values.global.commonLabels | default dict) ($.Values.commonLabels | default dict) (last . | default dict) $ours $selector | toYaml }}
{{- end }}

{{/*
An object's metadata. Takes a dict of `root` and, optionally:
  name, namespace      by default the full name, and the operator's namespace
  cluster              true for an object without a namespace
  labels, annotations  added to the common ones
  keep                 true if neither Helm nor Argo CD may delete it
  confirm              true if Argo CD must ask before it prunes one that is not kept
*/}}
{{- define "flotilla.metadata" -}}
{{- $values := .root.Values }}
{{- $annotations := mergeOverwrite (dict) ($values.global.commonAnnotations | default dict) ($values.commonAnnotations | default dict) (.annotations | default dict) }}
{{- if .keep }}
  {{- $_ := set $annotations "helm.sh/resource-policy" "keep" }}
  {{- $options := list "Prune=false,Delete=false" (get $annotations "argocd.argoproj.io/sync-options") }}
  {{- $_ := set $annotations "argocd.argoproj.io/sync-options" (compact $options | join ",") }}
  {{- /* Or Argo CD stays OutOfSync once the chart no longer renders it. */}}
  {{- $options = list "IgnoreExtraneous" (get $annotations "argocd.argoproj.io/compare-options") }}
  {{- $_ := set $annotations "argocd.argoproj.io/compare-options" (compact $options | join ",") }}
{{- else if .confirm }}
  {{- $options := list "Prune=confirm" (get $annotations "argocd.argoproj.io/sync-options") }}
  {{- $_ := set $annotations "argocd.argoproj.io/sync-options" (compact $options | join ",") }}
{{- end -}}
metadata:
  name: {{ .name | default (include "flotilla.fullname" .root) | quote }}
  {{- if not .cluster }}
  namespace: {{ .namespace | default (include "flotilla.namespace" .root) | quote }}
  {{- end }}
  labels: {{- include "flotilla.labels" (list .root .labels) | nindent 4 }}
  {{- with $annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}

{{/*
"true" if the object exists and no Flotilla chart made it. Takes (list apiVersion kind name).
Without a cluster, as under Argo CD, nothing is found: give each such object a switch too.
*/}}
{{- define "flotilla.isForeign" -}}
{{- with lookup (index . 0) (index . 1) "" (index . 2) }}
  {{- if ne (dig "metadata" "labels" "app.kubernetes.io/part-of" "" .) "flotilla" }}true{{ end }}
{{- end }}
{{- end }}
