# An edge router on every node, linked by mutual TLS to the mesh of hardened.yaml.
apiVersion: interconnectedcloud.github.io/v1alpha1
kind: Interconnect
metadata:
  name: edge
spec:
  hardened: true
  deploymentPlan:
    role: edge
    placement: Every
  sslProfiles:
    - { name: edge-routers, caCert: secure-edge-routers-ca, mutualAuth: true }
  edgeConnectors:
    - { host: secure, port: 45671, sslProfile: edge-routers }
