apiVersion: nulls.example.com/v1
kind: Widget
metadata:
  name: pruned
spec:
  plain: null
---
apiVersion: nulls.example.com/v1
kind: Widget
metadata:
  name: defaulted
spec:
  defaulted: null
---
apiVersion: nulls.example.com/v1
kind: Widget
metadata:
  name: nullable
spec:
  nullable: null
---
apiVersion: nulls.example.com/v1
kind: Widget
metadata:
  name: item
spec:
  list:
  - null
---
apiVersion: nulls.example.com/v1
kind: Widget
metadata:
  name: defaulted-item
spec:
  defaultedList:
  - null
---
apiVersion: nulls.example.com/v1
kind: Widget
metadata:
  name: map-value
spec:
  map:
    a: null
