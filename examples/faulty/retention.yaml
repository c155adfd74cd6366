apiVersion: example.com/v1
kind: Backup
metadata:
  name: short-lived
spec:
  volume: sessions
  target:
    bucket: shop-backups
  retention:
    min: 14
    max: 7
