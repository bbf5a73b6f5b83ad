apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: flotilla
  namespace: flux-system
spec:
  chart:
    spec:
      # charts/flotilla, or one operator's chart, such as charts/interconnect.
      chart: charts/flotilla
      sourceRef: { kind: GitRepository, name: flotilla }
      # By default, Flux misses a change to a chart until its version changes too.
      reconcileStrategy: Revision
  # That chart's values.
  values:
    global:
      operatorRegistry: registry.example.com/team
  releaseName: flotilla
  targetNamespace: flotilla
  storageNamespace: flotilla
  interval: 10m
  install:
    # Unlike a Namespace in git, this one is never pruned with all that is in it.
    createNamespace: true
    # By default, Flux takes CRDs from the original operator or another release without asking.
    disableTakeOwnership: true
    strategy: { name: RetryOnFailure }
  upgrade:
    disableTakeOwnership: true
    # Never a rollback, whose older CRDs would drop newer fields from your resources.
    strategy: { name: RetryOnFailure }
  driftDetection:
    mode: enabled
    ignore:
      # If NetObserv is installed later, putting ours back would drop its fields.
      - target: { kind: CustomResourceDefinition, name: flowcollectors.flows.netobserv.io }
        paths: ['']
