# The one Application that you apply. It creates the two in applications/, in order, and deletes them in reverse.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: flotilla
  namespace: argocd
  finalizers: [resources-finalizer.argocd.argoproj.io]
spec:
  project: default
  source:
    # Your copy of this repository.
    repoURL: https://git.example.com/platform/flotilla.git
    targetRevision: HEAD
    path: deploy/argocd/applications
    helm:
      parameters:
        - { name: repoURL, value: $ARGOCD_APP_SOURCE_REPO_URL, forceString: true }
        - { name: targetRevision, value: $ARGOCD_APP_SOURCE_TARGET_REVISION, forceString: true }
  destination:
    server: https://kubernetes.default.svc
    namespace: argocd
  syncPolicy:
    automated: { prune: true, selfHeal: true }
