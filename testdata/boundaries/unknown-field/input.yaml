apiVersion: unknown-field.example.com/v1
kind: Widget
metadata:
  name: spec
spec:
  size: 1
  colour: red
---
apiVersion: unknown-field.example.com/v1
kind: Widget
metadata:
  name: metadata
  colour: red
spec:
  size: 1
---
apiVersion: unknown-field.example.com/v1
kind: Widget
metadata:
  name: also-invalid
spec:
  size: x
  colour: red
