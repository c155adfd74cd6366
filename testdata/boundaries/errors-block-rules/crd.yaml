apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.errors-block-rules.example.com
spec:
  group: errors-block-rules.example.com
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
              mode:
                type: string
                enum:
                - a
                - b
              name:
                type: string
                maxLength: 2
              low:
                type: integer
                minimum: 1
              list:
                type: array
                maxItems: 1
                items:
                  type: string
              size:
                type: integer
                x-kubernetes-validations:
                - rule: self < 5
            required:
            - mode
