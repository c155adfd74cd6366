apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.nulls.example.com
spec:
  group: nulls.example.com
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
              plain:
                type: string
              defaulted:
                type: string
                default: x
              nullable:
                type: string
                nullable: true
                default: x
              list:
                type: array
                items:
                  type: string
              defaultedList:
                type: array
                items:
                  type: string
                  default: x
              map:
                type: object
                additionalProperties:
                  type: string
