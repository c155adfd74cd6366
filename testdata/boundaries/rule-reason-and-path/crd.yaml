apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.rule-reason-and-path.example.com
spec:
  group: rule-reason-and-path.example.com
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
              size:
                type: integer
            x-kubernetes-validations:
            - rule: self.size < 5
              messageExpression: '''too large'''
              reason: FieldValueForbidden
              fieldPath: .size
