apiVersion: apps/v1
kind: Deployment
metadata:
  name: fleet
spec:
  replicas: 1
  # Slow enough to watch the stages follow each other.
  minReadySeconds: 2
  selector:
    matchLabels:
      app: fleet
  template:
    metadata:
      labels:
        app: fleet
    spec:
      containers:
        - name: main
          image: nginx:1.28-alpine
          env:
            - name: VERSION
              value: {{ .Values.version | quote }}
