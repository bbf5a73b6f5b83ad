# Three routers for production: TLS and a login on every listener, restricted pods and a NetworkPolicy.
apiVersion: interconnectedcloud.github.io/v1alpha1
kind: Interconnect
metadata:
  name: secure
spec:
  hardened: true
  deploymentPlan:
    size: 3
    resources:
      requests: { cpu: 100m, memory: 128Mi }
      limits: { memory: 512Mi }
