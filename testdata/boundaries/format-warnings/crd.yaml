apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.format-warnings.example.com
spec:
  group: format-warnings.example.com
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
              small:
                type: integer
                format: int32
              ratio:
                type: number
                format: float
              colour:
                type: string
                format: colour
