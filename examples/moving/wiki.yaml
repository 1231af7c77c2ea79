# For the guide "Rename or move an app": a server and its volume claim.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: wiki
  finalizers:
    - resources-finalizer.argocd.argoproj.io
spec:
  project: default
  source:
    repoURL: https://example.com/demo.git
    targetRevision: HEAD
    path: moving/wiki
  destination:
    name: in-cluster
    namespace: demo-wiki
  syncPolicy:
    automated:
      prune: true
      selfHeal: true
    syncOptions:
      - CreateNamespace=true
