# For the guide "Rename or move an app": a second app in the wiki's namespace.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: storage
  finalizers:
    - resources-finalizer.argocd.argoproj.io
spec:
  project: default
  source:
    repoURL: https://example.com/demo.git
    targetRevision: HEAD
    path: moving/storage
  destination:
    name: in-cluster
    namespace: demo-wiki
  syncPolicy:
    automated:
      prune: true
      selfHeal: true
    syncOptions:
      - CreateNamespace=true
