{{- define "openstack-keypair.settings" -}}
finalized: KeyPairs
{{- with .Values.openstack }}
flags:
  poll-seconds: {{ toJson .pollSeconds }}
  default-credentials-namespaces: {{ toJson .defaultCredentialsNamespaces }}
  trust-status: {{ dig "trustStatus" (not $.Values.rbac.allowTeamInstalls) . | ternary "" "false" | quote }}
  allowed-hosts: {{ toJson .allowedHosts }}
{{- if .credentialsSecret }}
env:
  - name: OS_CLOUD
    value: {{ quote .cloudName }}
  - name: OS_CLIENT_CONFIG_FILE
    value: /etc/openstack/clouds.yaml
volumes:
  - name: openstack
    secret:
      secretName: {{ quote .credentialsSecret }}
volumeMounts:
  - name: openstack
    mountPath: /etc/openstack
    readOnly: true
{{- end }}
{{- end }}
{{- end }}
