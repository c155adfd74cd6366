apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.field-spelling.example.com
spec:
  group: field-spelling.example.com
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
              list:
                type: array
                items:
                  type: object
                  properties:
                    size:
                      type: integer
                      maximum: 5
                    mode:
                      type: string
                      enum:
                      - a
                    name:
                      type: string
                    count:
                      type: integer
                      x-kubernetes-validations:
                      - rule: self < 5
                  required:
                  - name
              map:
                type: object
                additionalProperties:
                  type: object
                  properties:
                    size:
                      type: integer
                      maximum: 5
                    mode:
                      type: string
                      enum:
                      - a
                    name:
                      type: string
                    count:
                      type: integer
                      x-kubernetes-validations:
                      - rule: self < 5
                  required:
                  - name
              grid:
                type: array
                items:
                  type: array
                  items:
                    type: integer
