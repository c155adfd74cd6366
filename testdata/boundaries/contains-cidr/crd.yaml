apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.contains-cidr.example.com}
spec:
  group: contains-cidr.example.com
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
              a: {type: string, maxLength: 40}
              b: {type: string, maxLength: 40}
            x-kubernetes-validations:
            - {rule: cidr(self.a).containsCIDR(self.b) && cidr(self.a).containsCIDR(cidr(self.b))}
