# Needs an active Config with the label contrail_cluster=east. If that Config has authMode: keystone, it also needs the
# Keystone "identity" and the Secret "east-admin", with the key "password".
# The link-local services below replace Contrail's.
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
    globalVrouterConfiguration:
      linkLocalServices:
        linkLocalServicesEntries:
          - linkLocalServiceName: metadata
            linkLocalServiceIP: 169.254.169.254
            linkLocalServicePort: 80
            ipFabricServiceIP: [192.0.2.20]
            ipFabricServicePort: 8775
