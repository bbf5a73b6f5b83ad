# A provisioner for a config API that is named by its addresses, so it needs no other Contrail kind.
# With no peers, its node lists are empty, so its first pod starts only after you approve that.
# The link-local services and the encapsulation order below replace Contrail's.
apiVersion: contrail.juniper.net/v1alpha1
kind: ProvisionManager
metadata:
  name: outside-api
spec:
  serviceConfiguration:
    containers:
      - name: provisioner
        image: registry.example.com/contrail/provisioner:R21.4
    configNodesConfiguration:
      apiServerIPList: [192.0.2.10, 192.0.2.11]
    globalVrouterConfiguration:
      encapPriority: MPLSoUDP,MPLSoGRE,VXLAN
      linkLocalServices:
        linkLocalServicesEntries:
          - linkLocalServiceName: ntp
            linkLocalServiceIP: 169.254.0.123
            linkLocalServicePort: 123
            ipFabricServiceIP: [192.0.2.20]
            ipFabricServicePort: 123
