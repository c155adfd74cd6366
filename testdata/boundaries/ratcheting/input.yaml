apiVersion: ratcheting.example.com/v1
kind: Widget
metadata:
  name: kept
spec:
  size: 9
  note: b
---
apiVersion: ratcheting.example.com/v1
kind: Widget
metadata:
  name: changed
spec:
  size: 8
---
apiVersion: ratcheting.example.com/v1
kind: Widget
metadata:
  name: rule-kept
spec:
  count: 9
  note: b
---
apiVersion: ratcheting.example.com/v1
kind: Widget
metadata:
  name: rule-changed
spec:
  count: 8
