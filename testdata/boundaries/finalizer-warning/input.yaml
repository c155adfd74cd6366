apiVersion: finalizer-warning.example.com/v1
kind: Widget
metadata:
  name: bare
  finalizers:
  - cleanup
spec: {}
---
apiVersion: finalizer-warning.example.com/v1
kind: Widget
metadata:
  name: no-path
  finalizers:
  - cleanup.example.com
spec: {}
---
apiVersion: finalizer-warning.example.com/v1
kind: Widget
metadata:
  name: qualified
  finalizers:
  - example.com/cleanup
spec: {}
