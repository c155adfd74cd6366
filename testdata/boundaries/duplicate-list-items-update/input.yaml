apiVersion: duplicate-list-items-update.example.com/v1
kind: Widget
metadata:
  name: repeated
spec:
  tags:
  - a
  - a
  - b
  - b
---
apiVersion: duplicate-list-items-update.example.com/v1
kind: Widget
metadata:
  name: unique
spec:
  tags:
  - a
  - a
