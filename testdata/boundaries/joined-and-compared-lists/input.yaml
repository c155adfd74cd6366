apiVersion: joined-and-compared-lists.example.com/v1
kind: Widget
metadata: {name: w0}
spec:
  times:
    a: ['2026-01-01T00:00:00Z']
    b: ['2026-01-01T00:00:00Z']
---
apiVersion: joined-and-compared-lists.example.com/v1
kind: Widget
metadata: {name: w1}
spec:
  times:
    a: []
    b: []
---
apiVersion: joined-and-compared-lists.example.com/v1
kind: Widget
metadata: {name: w2}
spec:
  differ:
    a: [1s]
    b: [1s]
---
apiVersion: joined-and-compared-lists.example.com/v1
kind: Widget
metadata: {name: w3}
spec:
  repeats:
    a: [a, b]
    b: [a, a]
---
apiVersion: joined-and-compared-lists.example.com/v1
kind: Widget
metadata: {name: w4}
spec:
  repeats:
    a: [a, b]
    b: [b, a]
---
apiVersion: joined-and-compared-lists.example.com/v1
kind: Widget
metadata: {name: w5}
spec:
  repeats:
    a: [a, b]
    b: [a, c]
---
apiVersion: joined-and-compared-lists.example.com/v1
kind: Widget
metadata: {name: w6}
spec:
  keyed:
    a:
    - {k: a}
    - {k: b}
---
apiVersion: joined-and-compared-lists.example.com/v1
kind: Widget
metadata: {name: w7}
spec:
  joined:
    a: [1s]
    b: [2s]
---
apiVersion: joined-and-compared-lists.example.com/v1
kind: Widget
metadata: {name: w8}
spec:
  joined:
    a: [1s]
    b: []
---
apiVersion: joined-and-compared-lists.example.com/v1
kind: Widget
metadata: {name: w9}
spec:
  length:
    a: [1s]
    b: [2s]
---
apiVersion: joined-and-compared-lists.example.com/v1
kind: Widget
metadata: {name: w10}
spec:
  texts:
    a: [a]
    b: [b, a]
---
apiVersion: joined-and-compared-lists.example.com/v1
kind: Widget
metadata: {name: w11}
spec:
  plain:
    a: ['2026-01-01T00:00:00Z']
    b: ['2026-01-01T00:00:00Z']
---
apiVersion: joined-and-compared-lists.example.com/v1
kind: Widget
metadata: {name: w12}
spec:
  numbers:
    a: [1]
    b: [1]
---
apiVersion: joined-and-compared-lists.example.com/v1
kind: Widget
metadata: {name: w13}
spec:
  numbers:
    a: [1.5]
    b: [1.5]
