apiVersion: duration-of-integer.example.com/v1
kind: Widget
metadata: {name: w0}
spec: {}
---
apiVersion: duration-of-integer.example.com/v1
kind: Widget
metadata: {name: w1}
spec: {wait: 5}
