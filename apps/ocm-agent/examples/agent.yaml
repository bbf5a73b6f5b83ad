# A classic agent on any Kubernetes cluster, with a token that you provide.
# The real agent exits unless OCM knows the cluster ID and accepts the token: replace both.
apiVersion: v1
kind: Secret
metadata:
  name: my-ocm-token
  namespace: openshift-ocm-agent-operator
stringData:
  # The value of auths["cloud.openshift.com"].auth in a pull secret, which is base64 already.
  access_token: cmVwbGFjZS1tZQ==
---
apiVersion: ocmagent.managed.openshift.io/v1alpha1
kind: OcmAgent
metadata:
  name: ocm-agent
  namespace: openshift-ocm-agent-operator
spec:
  ocmAgentImage: quay.io/app-sre/ocm-agent:latest
  replicas: 2
  tokenSecret: my-ocm-token
  tokenSource: Provided
  agentConfig:
    ocmBaseUrl: https://api.openshift.com
    services: [service_logs, clusters_mgmt]
    clusterID: 00000000-0000-4000-8000-000000000000
  allowedNamespaces: [monitoring]
