apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.format-on-other-type.example.com}
spec:
  group: format-on-other-type.example.com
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
              l:
                type: array
                maxItems: 5
                items: {type: string}
                format: ipv4
              o: {type: object, format: date}
              i: {type: integer, format: date}
              b: {type: boolean, format: byte}
              w: {type: integer, format: int64}
