crds: {enabled: false}
replicas: 1
image: {pullPolicy: IfNotPresent}
mode: fast
