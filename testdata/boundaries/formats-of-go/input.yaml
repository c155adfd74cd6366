apiVersion: formats-of-go.example.com/v1
kind: Widget
metadata: {name: w0}
spec: {u: 'http://db-0:2379,db-1:2379'}
---
apiVersion: formats-of-go.example.com/v1
kind: Widget
metadata: {name: w1}
spec: {u: 'mongodb://a:b@h1:1,h2:2/x?y=:'}
---
apiVersion: formats-of-go.example.com/v1
kind: Widget
metadata: {name: w2}
spec: {u: 'http://a:1,b:x'}
---
apiVersion: formats-of-go.example.com/v1
kind: Widget
metadata: {name: w3}
spec: {u: 'http://a::1/'}
---
apiVersion: formats-of-go.example.com/v1
kind: Widget
metadata: {name: w4}
spec: {u: 'http://[::1]:80'}
---
apiVersion: formats-of-go.example.com/v1
kind: Widget
metadata: {name: w5}
spec: {u: 'http://[a.b]:80'}
---
apiVersion: formats-of-go.example.com/v1
kind: Widget
metadata: {name: w6}
spec: {m: 00005e005301}
---
apiVersion: formats-of-go.example.com/v1
kind: Widget
metadata: {name: w7}
spec: {m: '00:00:5e:00:53:01'}
