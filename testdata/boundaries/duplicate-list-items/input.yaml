apiVersion: duplicate-list-items.example.com/v1
kind: Widget
metadata:
  name: set
spec:
  tags:
  - a
  - a
---
apiVersion: duplicate-list-items.example.com/v1
kind: Widget
metadata:
  name: map
spec:
  ports:
  - name: a
  - name: a
---
apiVersion: duplicate-list-items.example.com/v1
kind: Widget
metadata:
  name: unique
spec:
  tags:
  - a
  - b
