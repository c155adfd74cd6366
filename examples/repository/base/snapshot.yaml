# Each overlay adds the schedule.
apiVersion: example.com/v1
kind: Snapshot
metadata:
  name: orders
spec:
  volume: orders-db
