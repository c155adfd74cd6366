apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.name-cost-0.example.com}
spec:
  group: name-cost-0.example.com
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
                maxItems: 64
                items: {type: string}
          metadata:
            type: object
            properties:
              name: {type: string, maxLength: 40}
        x-kubernetes-validations:
        - {rule: 'self.spec.l.all(h, h.startsWith(self.metadata.name))'}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.name-cost-1.example.com}
spec:
  group: name-cost-1.example.com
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
                maxItems: 64
                items: {type: string}
          apiVersion: {type: string}
          kind: {type: string}
          metadata:
            type: object
            properties:
              name: {type: string, maxLength: 40}
              generateName: {type: string, maxLength: 40}
        x-kubernetes-validations:
        - {rule: 'self.spec.l.all(h, h.startsWith(self.metadata.name))'}
