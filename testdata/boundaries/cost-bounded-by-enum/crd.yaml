apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.cost-bounded-by-enum.example.com
spec:
  group: cost-bounded-by-enum.example.com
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
            type: array
            maxItems: 1000
            items:
              type: string
              enum:
              - a
              - b
              x-kubernetes-validations:
              - rule: self.matches('^[a-z]+$')
