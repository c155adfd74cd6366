namespace: shop
resources:
- ../base
patches:
- path: schedule.yaml
