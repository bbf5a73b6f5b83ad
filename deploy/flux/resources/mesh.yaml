# Replace this with your own resources.
apiVersion: interconnectedcloud.github.io/v1alpha1
kind: Interconnect
metadata:
  name: mesh
  namespace: default
spec:
  hardened: true
  deploymentPlan:
    size: 2
