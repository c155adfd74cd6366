apiVersion: ratcheting.example.com/v1
kind: Widget
metadata:
  name: kept
spec:
  size: 9
  note: a
---
apiVersion: ratcheting.example.com/v1
kind: Widget
metadata:
  name: changed
spec:
  size: 9
---
apiVersion: ratcheting.example.com/v1
kind: Widget
metadata:
  name: rule-kept
spec:
  count: 9
  note: a
---
apiVersion: ratcheting.example.com/v1
kind: Widget
metadata:
  name: rule-changed
spec:
  count: 9
