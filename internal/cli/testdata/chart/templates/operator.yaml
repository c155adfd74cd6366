apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicas }}
  selector: {matchLabels: {app: widgets}}
  template:
    metadata: {labels: {app: widgets}}
    spec:
      containers:
      - name: operator
        image: widgets:{{ .Chart.Version }}
        imagePullPolicy: {{ .Values.image.pullPolicy }}
