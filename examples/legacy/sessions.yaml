apiVersion: example.com/v1
kind: Cache
metadata:
  name: sessions
spec:
  size: 3
  eviction: lru # the schema does not declare this, and the old CRD keeps it
  service:
    ports:
    - port: 6379
      targetPort: redis
