apiVersion: apiextensions.k8s.io/v1beta1
kind: CustomResourceDefinition
metadata:
  name: widgets.v1beta1-conditions-a.example.com
spec:
  group: v1beta1-conditions-a.example.com
  scope: Namespaced
  names:
    plural: widgets
    singular: widget
    kind: Widget
  version: v1
  validation:
    openAPIV3Schema:
      type: object
      properties:
        spec:
          type: object
---
apiVersion: apiextensions.k8s.io/v1beta1
kind: CustomResourceDefinition
metadata:
  name: widgets.v1beta1-conditions-b.example.com
spec:
  group: v1beta1-conditions-b.example.com
  scope: Namespaced
  names:
    plural: widgets
    singular: widget
    kind: Widget
  version: v1
  validation:
    openAPIV3Schema:
      type: object
      properties:
        spec:
          type: object
  preserveUnknownFields: false
---
apiVersion: apiextensions.k8s.io/v1beta1
kind: CustomResourceDefinition
metadata:
  name: widgets.v1beta1-conditions-c.example.com
spec:
  group: v1beta1-conditions-c.example.com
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
