apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.joined-and-compared-lists.example.com}
spec:
  group: joined-and-compared-lists.example.com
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
              times:
                type: object
                properties:
                  a:
                    type: array
                    maxItems: 5
                    items: {type: string, format: date-time}
                    x-kubernetes-list-type: set
                  b:
                    type: array
                    maxItems: 5
                    items: {type: string, format: date-time}
                    x-kubernetes-list-type: set
                x-kubernetes-validations:
                - {rule: self.a == self.b}
              differ:
                type: object
                properties:
                  a:
                    type: array
                    maxItems: 5
                    items: {type: string, format: duration}
                    x-kubernetes-list-type: set
                  b:
                    type: array
                    maxItems: 5
                    items: {type: string, format: duration}
                    x-kubernetes-list-type: set
                x-kubernetes-validations:
                - {rule: self.a != self.b}
              repeats:
                type: object
                properties:
                  a:
                    type: array
                    maxItems: 5
                    items: {type: string, maxLength: 40}
                    x-kubernetes-list-type: set
                  b:
                    type: array
                    maxItems: 5
                    items: {type: string, maxLength: 40}
                x-kubernetes-validations:
                - {rule: self.a == self.b}
              keyed:
                type: object
                properties:
                  a:
                    type: array
                    maxItems: 5
                    items:
                      type: object
                      required: [k]
                      properties:
                        k: {type: string, maxLength: 40}
                        v: {type: string, maxLength: 40}
                    x-kubernetes-list-type: map
                    x-kubernetes-list-map-keys: [k]
                x-kubernetes-validations:
                - {rule: 'self.a == self.a.map(x, self.a[0])'}
              joined:
                type: object
                properties:
                  a:
                    type: array
                    maxItems: 5
                    items: {type: string, format: duration}
                  b:
                    type: array
                    maxItems: 5
                    items: {type: string, format: duration}
                x-kubernetes-validations:
                - {rule: '(self.a + self.b).all(x, x > duration(''0s''))'}
              length:
                type: object
                properties:
                  a:
                    type: array
                    maxItems: 5
                    items: {type: string, format: duration}
                  b:
                    type: array
                    maxItems: 5
                    items: {type: string, format: duration}
                x-kubernetes-validations:
                - {rule: size(self.a + self.b) == 2}
              texts:
                type: object
                properties:
                  a:
                    type: array
                    maxItems: 5
                    items: {type: string, maxLength: 40}
                    x-kubernetes-list-type: set
                  b:
                    type: array
                    maxItems: 5
                    items: {type: string, maxLength: 40}
                x-kubernetes-validations:
                - {rule: 'self.a + self.b == [''b'', ''a'']'}
              plain:
                type: object
                properties:
                  a:
                    type: array
                    maxItems: 5
                    items: {type: string, format: date-time}
                  b:
                    type: array
                    maxItems: 5
                    items: {type: string, format: date-time}
                x-kubernetes-validations:
                - {rule: self.a == self.b}
              numbers:
                type: object
                properties:
                  a:
                    type: array
                    maxItems: 5
                    items: {type: number}
                    x-kubernetes-list-type: set
                  b:
                    type: array
                    maxItems: 5
                    items: {type: number}
                    x-kubernetes-list-type: set
                x-kubernetes-validations:
                - {rule: self.a == self.b}
