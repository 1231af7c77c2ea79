apiVersion: v1
kind: ConfigMap
metadata:
  name: backups
  annotations:
    argocd.argoproj.io/sync-options: Delete=false
data:
  schedule: daily
