apiVersion: optional-old-self.example.com/v1
kind: Widget
metadata:
  name: small
spec:
  size: 1
---
apiVersion: optional-old-self.example.com/v1
kind: Widget
metadata:
  name: large
spec:
  size: 9
