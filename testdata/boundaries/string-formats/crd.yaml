apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.string-formats.example.com
spec:
  group: string-formats.example.com
  scope: Namespaced
  names:
    plural: widgets
    singular: widget
    kind: Widget
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              short:
                type: string
                format: k8s-short-name
              long:
                type: string
                format: k8s-long-name
              id:
                type: string
                format: uuid
