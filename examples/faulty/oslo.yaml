apiVersion: example.com/v1
kind: Backup
metadata:
  name: oslo
spec:
  volume: orders-db
  replica: 2
  target:
    bucket: shop-backups
    country: no
