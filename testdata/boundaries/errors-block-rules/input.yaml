apiVersion: errors-block-rules.example.com/v1
kind: Widget
metadata:
  name: enum
spec:
  mode: c
  size: 9
---
apiVersion: errors-block-rules.example.com/v1
kind: Widget
metadata:
  name: rule-only
spec:
  mode: a
  size: 9
---
apiVersion: errors-block-rules.example.com/v1
kind: Widget
metadata:
  name: max-length
spec:
  mode: a
  name: abc
  size: 9
---
apiVersion: errors-block-rules.example.com/v1
kind: Widget
metadata:
  name: minimum
spec:
  mode: a
  low: 0
  size: 9
---
apiVersion: errors-block-rules.example.com/v1
kind: Widget
metadata:
  name: required
spec:
  size: 9
---
apiVersion: errors-block-rules.example.com/v1
kind: Widget
metadata:
  name: type
spec:
  mode: a
  low: x
  size: 9
---
apiVersion: errors-block-rules.example.com/v1
kind: Widget
metadata:
  name: max-items
spec:
  mode: a
  list:
  - a
  - b
  size: 9
