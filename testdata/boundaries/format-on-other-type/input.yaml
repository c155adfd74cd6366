apiVersion: format-on-other-type.example.com/v1
kind: Widget
metadata: {name: w0}
spec: {l: 10.1.2.3}
---
apiVersion: format-on-other-type.example.com/v1
kind: Widget
metadata: {name: w1}
spec: {l: text}
---
apiVersion: format-on-other-type.example.com/v1
kind: Widget
metadata: {name: w2}
spec:
  l: [a]
---
apiVersion: format-on-other-type.example.com/v1
kind: Widget
metadata: {name: w3}
spec: {l: 1}
---
apiVersion: format-on-other-type.example.com/v1
kind: Widget
metadata: {name: w4}
spec: {o: '2026-01-01'}
---
apiVersion: format-on-other-type.example.com/v1
kind: Widget
metadata: {name: w5}
spec:
  o: []
---
apiVersion: format-on-other-type.example.com/v1
kind: Widget
metadata: {name: w6}
spec:
  o: {}
---
apiVersion: format-on-other-type.example.com/v1
kind: Widget
metadata: {name: w7}
spec: {i: '2026-01-01'}
---
apiVersion: format-on-other-type.example.com/v1
kind: Widget
metadata: {name: w8}
spec: {i: 1}
---
apiVersion: format-on-other-type.example.com/v1
kind: Widget
metadata: {name: w9}
spec: {b: aGk=}
---
apiVersion: format-on-other-type.example.com/v1
kind: Widget
metadata: {name: w10}
spec: {b: true}
---
apiVersion: format-on-other-type.example.com/v1
kind: Widget
metadata: {name: w11}
spec: {w: true}
---
apiVersion: format-on-other-type.example.com/v1
kind: Widget
metadata: {name: w12}
spec: {w: 1.5}
