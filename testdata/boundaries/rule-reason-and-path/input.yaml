apiVersion: rule-reason-and-path.example.com/v1
kind: Widget
metadata:
  name: large
spec:
  size: 9
