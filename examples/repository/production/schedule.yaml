apiVersion: example.com/v1
kind: Snapshot
metadata:
  name: orders
spec:
  schedule: hourly
