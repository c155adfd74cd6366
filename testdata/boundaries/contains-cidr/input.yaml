apiVersion: contains-cidr.example.com/v1
kind: Widget
metadata: {name: w0}
spec: {a: 10.0.0.0/8, b: 10.1.0.0/16}
---
apiVersion: contains-cidr.example.com/v1
kind: Widget
metadata: {name: w1}
spec: {a: 10.0.0.0/8, b: 10.0.0.0/16}
---
apiVersion: contains-cidr.example.com/v1
kind: Widget
metadata: {name: w2}
spec: {a: 10.0.0.0/8, b: 11.0.0.0/16}
