apiVersion: example.com/v1
kind: Backup
metadata:
  name: nightly
spec:
  volume: orders-db
  target:
    bucket: shop-backups
    country: "no"
  retention:
    min: 7
    max: 30
