{{- define "ocm-agent.agentRole" -}}
account:
  name: ocm-agent
  namespace: {{ .Values.agentNamespace | quote }}
rules:
  - apiGroups: [ocmagent.managed.openshift.io]
    resources: [managednotifications, managednotifications/status, managedfleetnotifications]
    verbs: [get, list, watch, patch, update]
  - apiGroups: [ocmagent.managed.openshift.io]
    resources: [managedfleetnotificationrecords, managedfleetnotificationrecords/status]
    verbs: [get, list, watch, patch, update, create]
{{- end }}

{{- define "ocm-agent.prometheusRole" -}}
name: prometheus-k8s
account:
  name: prometheus-k8s
  namespace: openshift-monitoring
rules:
  - apiGroups: [""]
    resources: [services, endpoints, pods]
    verbs: [get, list, watch]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [get, list, watch]
{{- end }}
