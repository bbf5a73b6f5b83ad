# Created once the operators are Healthy, and deleted before them.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: {{ .Release.Name }}-resources
  annotations:
    argocd.argoproj.io/sync-wave: "1"
    argocd.argoproj.io/sync-options: Prune=confirm,Delete=confirm
  finalizers: [resources-finalizer.argocd.argoproj.io]
spec:
  project: {{ .Values.project }}
  source:
    repoURL: {{ .Values.resources.repoURL | default .Values.repoURL | quote }}
    targetRevision: {{ coalesce .Values.resources.targetRevision .Values.targetRevision "HEAD" | quote }}
    path: {{ .Values.resources.path }}
    directory: {recurse: true}
  destination:
    server: {{ .Values.server }}
    namespace: {{ .Values.resources.namespace }}
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    # A resource takes its workloads and generated keys with it. Argo CD before 3.4 ignores the last two options here.
    syncOptions: [CreateNamespace=true, ServerSideApply=true, Prune=confirm, Delete=confirm]
