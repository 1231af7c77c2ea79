resources:
  - deployment.yaml
  - service.yaml
configMapGenerator:
  - name: api
    literals:
      - LOG_LEVEL=debug
