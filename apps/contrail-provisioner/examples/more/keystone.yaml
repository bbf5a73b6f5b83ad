# Needs an active Config with the label contrail_cluster=east. If that Config has authMode: keystone, it also needs the
# Keystone "identity" and the Secret "east-admin", with the key "password".
# Images before R21.3 also delete machines that others registered.
apiVersion: contrail.juniper.net/v1alpha1
kind: ProvisionManager
metadata:
  name: east
  labels:
    contrail_cluster: east
spec:
  commonConfiguration:
    replicas: 3
    hostNetwork: true
  serviceConfiguration:
    keystoneInstance: identity
    keystoneSecretName: east-admin
    containers:
      - name: provisioner
        image: registry.example.com/contrail/provisioner:R21.4
