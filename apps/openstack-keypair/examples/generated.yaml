# Generates an Ed25519 pair into a Secret and imports its public half, by the operator's default credentials.
# The chart value openstack.defaultCredentialsNamespaces must list this namespace.
apiVersion: kupenstack.io/v1alpha1
kind: KeyPair
metadata:
  name: bastion
spec:
  keyType: ed25519
