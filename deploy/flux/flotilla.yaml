# The one file that you apply, or add to a folder that Flux already applies.
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: flotilla
  namespace: flux-system
spec:
  # Your copy of this repository. For a private one, add `secretRef`.
  url: https://git.example.com/platform/flotilla.git
  ref: { branch: main }
  interval: 1m
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: flotilla-operators
  namespace: flux-system
spec:
  sourceRef: { kind: GitRepository, name: flotilla }
  path: ./deploy/flux/operators
  interval: 10m
  retryInterval: 1m
  timeout: 5m
  wait: true
  # Uninstalls the operators. The CRDs, your resources and their workloads remain.
  prune: true
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: flotilla-resources
  namespace: flux-system
spec:
  dependsOn: [{ name: flotilla-operators }]
  sourceRef: { kind: GitRepository, name: flotilla }
  # A folder with your custom resources. Each must name its namespace.
  path: ./deploy/flux/resources
  interval: 10m
  # A commit that also upgrades the CRDs is refused until they have its new fields.
  retryInterval: 1m
  timeout: 5m
  wait: true
  # A resource takes its workloads and generated keys with it, and Flux cannot ask first.
  prune: false
  deletionPolicy: Orphan
