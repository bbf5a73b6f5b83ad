# The one Application that you apply. It creates the two in applications/, in order, and deletes them in reverse
# once you confirm that.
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
    # Argo CD can show a new CRD as Degraded until its next refresh, 3 minutes later, which fails this sync.
    retry: { limit: 20, backoff: { duration: 5s, factor: 2, maxDuration: 20s } }
