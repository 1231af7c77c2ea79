# A folder of plain manifests.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: website
  finalizers:
    - resources-finalizer.argocd.argoproj.io
spec:
  project: default
  source:
    repoURL: https://example.com/demo.git
    targetRevision: HEAD
    path: directory
  destination:
    name: in-cluster
    namespace: demo-website
  syncPolicy:
    automated:
      prune: true
      selfHeal: true
    syncOptions:
      - CreateNamespace=true
