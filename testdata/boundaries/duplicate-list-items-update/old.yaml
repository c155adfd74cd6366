apiVersion: duplicate-list-items-update.example.com/v1
kind: Widget
metadata:
  name: repeated
spec:
  tags:
  - a
  - a
---
apiVersion: duplicate-list-items-update.example.com/v1
kind: Widget
metadata:
  name: unique
spec:
  tags:
  - a
