apiVersion: apps/v1
kind: Deployment
metadata:
  name: billing
  annotations:
    argocd.argoproj.io/sync-wave: '2'
spec:
  replicas: 1
  selector:
    matchLabels:
      app: billing
  template:
    metadata:
      labels:
        app: billing
    spec:
      containers:
        - name: main
          image: nginx:1.28-alpine
