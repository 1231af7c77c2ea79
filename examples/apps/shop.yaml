# A Helm chart with a values file.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: shop
  finalizers:
    - resources-finalizer.argocd.argoproj.io
spec:
  project: default
  source:
    repoURL: https://example.com/demo.git
    targetRevision: HEAD
    path: helm
    helm:
      valueFiles:
        - live.yaml
  destination:
    name: in-cluster
    namespace: demo-shop
  syncPolicy:
    automated:
      prune: true
      selfHeal: true
    syncOptions:
      - CreateNamespace=true
