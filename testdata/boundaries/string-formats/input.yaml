apiVersion: string-formats.example.com/v1
kind: Widget
metadata:
  name: short
spec:
  short: Not_A_Name
---
apiVersion: string-formats.example.com/v1
kind: Widget
metadata:
  name: long
spec:
  long: Not_A_Name
---
apiVersion: string-formats.example.com/v1
kind: Widget
metadata:
  name: uuid
spec:
  id: x
