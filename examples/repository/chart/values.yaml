image: example.com/shop:1.0
resources:
  limit:
    memory: 128Mi
