# Set by ../flotilla.yaml.
repoURL: ''
targetRevision: HEAD

project: default
server: https://kubernetes.default.svc

operators:
  # charts/flotilla, or one operator's chart, such as charts/interconnect.
  path: charts/flotilla
  namespace: flotilla
  # That chart's values.
  values:
    global:
      operatorRegistry: registry.example.com/team

resources:
  # Empty: the same repository and revision.
  repoURL: ''
  targetRevision: ''
  # A folder with your custom resources.
  path: deploy/argocd/resources
  # For those that name no namespace.
  namespace: default
