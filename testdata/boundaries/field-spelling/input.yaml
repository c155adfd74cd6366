apiVersion: field-spelling.example.com/v1
kind: Widget
metadata:
  name: list-maximum
spec:
  list:
  - name: a
  - name: b
    size: 9
---
apiVersion: field-spelling.example.com/v1
kind: Widget
metadata:
  name: list-required
spec:
  list:
  - name: a
  - {}
---
apiVersion: field-spelling.example.com/v1
kind: Widget
metadata:
  name: list-enum
spec:
  list:
  - name: a
    mode: b
---
apiVersion: field-spelling.example.com/v1
kind: Widget
metadata:
  name: list-type
spec:
  list:
  - name: 1
---
apiVersion: field-spelling.example.com/v1
kind: Widget
metadata:
  name: list-rule
spec:
  list:
  - name: a
    count: 9
---
apiVersion: field-spelling.example.com/v1
kind: Widget
metadata:
  name: map-maximum
spec:
  map:
    key:
      name: a
      size: 9
---
apiVersion: field-spelling.example.com/v1
kind: Widget
metadata:
  name: map-required
spec:
  map:
    key: {}
---
apiVersion: field-spelling.example.com/v1
kind: Widget
metadata:
  name: map-rule
spec:
  map:
    key:
      name: a
      count: 9
---
apiVersion: field-spelling.example.com/v1
kind: Widget
metadata:
  name: nested-list
spec:
  grid:
  - - 1
  - - 1
    - x
