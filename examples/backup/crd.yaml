apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: backups.example.com
spec:
  group: example.com
  scope: Namespaced
  names:
    kind: Backup
    plural: backups
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Schedule
      type: string
      jsonPath: .spec.schedule
    schema:
      openAPIV3Schema:
        description: A Backup copies a volume to object storage on a schedule.
        type: object
        required: [spec]
        properties:
          spec:
            description: What to copy, when, and where to.
            type: object
            required: [volume, target]
            properties:
              volume:
                description: The name of the claim to copy. It cannot be changed.
                type: string
                maxLength: 253
                x-kubernetes-validations:
                - rule: self == oldSelf
                  message: the volume of a backup cannot be changed
              schedule:
                description: How often to copy it.
                type: string
                enum: [Hourly, Daily, Weekly]
                default: Daily
              replicas:
                description: How many copies of each snapshot to store.
                type: integer
                minimum: 1
                maximum: 5
                default: 1
              target:
                description: The object storage that receives the copies.
                type: object
                required: [bucket]
                properties:
                  bucket:
                    type: string
                    pattern: ^[a-z0-9][a-z0-9.-]{2,62}$
                  country:
                    description: Where the data must stay, as a two-letter code.
                    type: string
                    maxLength: 2
                  port:
                    description: The port of the storage service, by number or name.
                    x-kubernetes-int-or-string: true
              retention:
                description: How many snapshots to keep.
                type: object
                required: [min, max]
                properties:
                  min:
                    type: integer
                  max:
                    type: integer
                x-kubernetes-validations:
                - rule: self.min <= self.max
                  message: min must not be above max
          status:
            type: object
            properties:
              lastRun:
                description: When the last copy was made.
                type: string
                format: date-time
