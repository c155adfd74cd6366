apiVersion: v1beta1-not-structural.example.com/v1
kind: Widget
metadata:
  name: valid
spec:
  size: 1
  port: http
---
apiVersion: v1beta1-not-structural.example.com/v1
kind: Widget
metadata:
  name: unknown
spec:
  size: 1
  colour: red
---
apiVersion: v1beta1-not-structural.example.com/v1
kind: Widget
metadata:
  name: maximum
spec:
  size: 9
---
apiVersion: v1beta1-not-structural.example.com/v1
kind: Widget
metadata:
  name: required
spec: {}
---
apiVersion: v1beta1-not-structural.example.com/v1
kind: Widget
metadata:
  name: any-of
spec:
  size: 1
  port: true
---
apiVersion: v1beta1-not-structural.example.com/v1
kind: Widget
metadata:
  name: null-field
spec:
  size: 1
  name: null
