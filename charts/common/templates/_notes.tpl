{{/* Takes (list $ resource), where `resource` is what to give `kubectl get`. */}}
{{- define "flotilla.notes" -}}
{{- $ := first . }}
{{- $namespace := include "flotilla.namespace" $ -}}
{{- if include "flotilla.installsOperator" $ -}}
The {{ include "flotilla.operatorName" $ }} operator is installed in the namespace {{ $namespace }}.
{{ include "flotilla.imageWarning" $ }}
  kubectl -n {{ $namespace }} rollout status deployment/{{ include "flotilla.fullname" $ }}
  kubectl get {{ last . }} {{ with include "flotilla.watchNamespaces" $ | fromYamlArray }}-n {{ first . }}{{ else }}--all-namespaces{{ end }}
{{- else -}}
The CRDs of the {{ include "flotilla.operatorName" $ }} operator are installed. Nothing acts on {{ last . }}
until you install this chart again under another name, with crds.enabled=false.
{{- end }}
{{ if and (include "flotilla.installsCrds" $) (not $.Values.crds.keep) }}
WARNING: crds.keep is false, so `helm uninstall` deletes every such resource, and what they own.
{{- else }}
`helm uninstall` leaves the CRDs, your resources and what they own.
{{- end }}
{{- include "flotilla.operatorNotes" $ }}
{{- end }}

{{- define "flotilla.operatorNotes" -}}
{{- if include "flotilla.installsOperator" . }}
{{- include "flotilla.finalizerNote" . }}
{{- with and .Values.watchNamespaces (.Files.Get "generated/rights.yaml" | fromYaml).needsCluster }}

Even with watchNamespaces, this release has a ClusterRole.
{{ . }}
{{- end }}
{{- include "flotilla.otherReleasesWarning" . }}
{{- end }}
{{- end }}

{{- define "flotilla.finalizerNote" -}}
{{- with (include "flotilla.settings" . | fromYaml).finalized }}

{{ . }} carry a finalizer. If you want them gone, delete them BEFORE the operator, or their deletion hangs.
docs/{{ include "flotilla.operatorName" $ }}/guide.md has the command that frees them afterwards.
{{- end }}
{{- end }}

{{- define "flotilla.imageWarning" -}}
{{- if hasPrefix "registry.invalid/" (include "flotilla.image" .) }}
WARNING: no registry is set, so {{ include "flotilla.image" . }} cannot be pulled.
Build and push it with `npm run images`, then upgrade with --set global.operatorRegistry=YOUR_REGISTRY.
{{ end }}
{{- end }}
