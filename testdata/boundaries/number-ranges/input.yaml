apiVersion: number-ranges.example.com/v1
kind: Widget
metadata:
  name: largest
spec:
  small: 2147483647
---
apiVersion: number-ranges.example.com/v1
kind: Widget
metadata:
  name: above
spec:
  small: 2147483648
---
apiVersion: number-ranges.example.com/v1
kind: Widget
metadata:
  name: below
spec:
  small: -2147483649
---
apiVersion: number-ranges.example.com/v1
kind: Widget
metadata:
  name: float
spec:
  ratio: 1.0e+39
