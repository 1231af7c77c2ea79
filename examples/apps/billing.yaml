# Hooks and waves: a migration, the database, the server, then a smoke test.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: billing
  finalizers:
    - resources-finalizer.argocd.argoproj.io
spec:
  project: default
  source:
    repoURL: https://example.com/demo.git
    targetRevision: HEAD
    path: hooks
  destination:
    name: in-cluster
    namespace: demo-billing
  syncPolicy:
    automated:
      prune: true
      selfHeal: true
    syncOptions:
      - CreateNamespace=true
