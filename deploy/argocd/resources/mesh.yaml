# Replace this with your own resources.
apiVersion: interconnectedcloud.github.io/v1alpha1
kind: Interconnect
metadata:
  name: mesh
spec:
  secureDefaults: true
  deploymentPlan:
    size: 2
