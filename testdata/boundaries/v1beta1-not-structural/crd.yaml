apiVersion: apiextensions.k8s.io/v1beta1
kind: CustomResourceDefinition
metadata:
  name: widgets.v1beta1-not-structural.example.com
spec:
  group: v1beta1-not-structural.example.com
  scope: Namespaced
  names:
    plural: widgets
    singular: widget
    kind: Widget
  version: v1
  validation:
    openAPIV3Schema:
      properties:
        spec:
          required:
          - size
          properties:
            size:
              type: integer
              maximum: 5
            port:
              anyOf:
              - type: integer
              - type: string
            name:
              type: string
