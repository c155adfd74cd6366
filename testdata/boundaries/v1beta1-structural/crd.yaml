apiVersion: apiextensions.k8s.io/v1beta1
kind: CustomResourceDefinition
metadata:
  name: widgets.v1beta1-structural.example.com
spec:
  group: v1beta1-structural.example.com
  scope: Namespaced
  names:
    plural: widgets
    singular: widget
    kind: Widget
  version: v1
  validation:
    openAPIV3Schema:
      type: object
      properties:
        spec:
          type: object
          properties:
            tags:
              type: array
              x-kubernetes-list-type: set
              items:
                type: string
            ports:
              type: array
              x-kubernetes-list-type: map
              x-kubernetes-list-map-keys:
              - name
              items:
                type: object
                properties:
                  name:
                    type: string
                required:
                - name
