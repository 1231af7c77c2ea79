resources:
  - ../base
replicas:
  - name: api
    count: 2
configMapGenerator:
  - name: api
    behavior: merge
    literals:
      - LOG_LEVEL=info
