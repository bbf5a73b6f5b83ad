# Templates for a running agent to fill in. The operator only installs their CRDs.
apiVersion: ocmagent.managed.openshift.io/v1alpha1
kind: ManagedNotification
metadata:
  name: storage
  namespace: openshift-ocm-agent-operator
spec:
  notifications:
    - name: VolumeFillingUp
      summary: A volume is nearly full
      activeBody: A persistent volume will be full within four days. Enlarge it, or free some space.
      resolvedBody: The volume has room again.
      severity: Moderate
      resendWait: 24
---
apiVersion: ocmagent.managed.openshift.io/v1alpha1
kind: ManagedFleetNotification
metadata:
  name: workers-unreachable
  namespace: openshift-ocm-agent-operator
spec:
  fleetNotification:
    name: workers-unreachable
    summary: The control plane cannot reach your worker nodes
    notificationMessage: Check the security groups and routes of the cluster's network.
    severity: Important
    resendWait: 12
