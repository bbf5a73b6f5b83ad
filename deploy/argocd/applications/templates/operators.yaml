# Created first and deleted last, since only a running operator removes its finalizers.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: {{ .Release.Name }}-operators
  annotations:
    argocd.argoproj.io/sync-wave: "0"
    argocd.argoproj.io/sync-options: Prune=confirm,Delete=confirm
  finalizers: [resources-finalizer.argocd.argoproj.io]
spec:
  project: {{ .Values.project }}
  source:
    repoURL: {{ required "repoURL is required" .Values.repoURL | quote }}
    targetRevision: {{ .Values.targetRevision | default "HEAD" | quote }}
    path: {{ .Values.operators.path }}
    helm:
      releaseName: {{ .Release.Name }}
      valuesObject: {{- toYaml .Values.operators.values | nindent 8 }}
  destination:
    server: {{ .Values.server }}
    namespace: {{ .Values.operators.namespace }}
  syncPolicy:
    # Upgrades prune what a chart no longer renders. The CRDs' own annotations keep them.
    automated: {prune: true, selfHeal: true}
    syncOptions: [CreateNamespace=true, ServerSideApply=true]
