apiVersion: v1beta1-structural.example.com/v1
kind: Widget
metadata:
  name: unknown
spec:
  colour: red
---
apiVersion: v1beta1-structural.example.com/v1
kind: Widget
metadata:
  name: null-field
spec:
  tags: null
---
apiVersion: v1beta1-structural.example.com/v1
kind: Widget
metadata:
  name: repeated
spec:
  tags:
  - a
  - a
