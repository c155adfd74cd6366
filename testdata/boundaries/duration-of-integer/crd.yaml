apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.duration-of-integer.example.com}
spec:
  group: duration-of-integer.example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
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
              wait: {type: integer}
            x-kubernetes-validations:
            - {rule: '!has(self.wait) || duration(self.wait) > duration(''1s'')'}
