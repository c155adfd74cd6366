# A CRD as generators wrote them in 2019: v1beta1, with no type at the root.
apiVersion: apiextensions.k8s.io/v1beta1
kind: CustomResourceDefinition
metadata:
  name: caches.example.com
spec:
  group: example.com
  version: v1
  names:
    kind: Cache
    plural: caches
  additionalPrinterColumns:
  - name: Size
    type: integer
    JSONPath: .spec.size
  validation:
    openAPIV3Schema:
      properties:
        spec:
          type: object
          properties:
            size:
              type: integer
              minimum: 1
            service:
              description: The Service in front of the cache.
              type: object
              properties:
                ports:
                  type: array
                  items:
                    type: object
                    required: [port]
                    properties:
                      port:
                        type: integer
                      targetPort: # a number or a name
                        anyOf:
                        - type: string
                        - type: integer
