resources:
- crd.yaml
- snapshot.yaml
