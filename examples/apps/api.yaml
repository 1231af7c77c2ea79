# A Kustomize overlay.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: api
  finalizers:
    - resources-finalizer.argocd.argoproj.io
spec:
  project: default
  source:
    repoURL: https://example.com/demo.git
    targetRevision: HEAD
    path: kustomize/production
  destination:
    name: in-cluster
    namespace: demo-api
  syncPolicy:
    automated:
      prune: true
      selfHeal: true
    syncOptions:
      - CreateNamespace=true
