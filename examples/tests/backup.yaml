crdName: backups.example.com
tests:
  onCreate:
  - name: a backup runs daily by default
    initial:
      spec: {volume: orders, target: {bucket: archive}}
    expected:
      spec: {volume: orders, target: {bucket: archive}, schedule: Daily, replicas: 1}
  - name: min may equal max
    initial:
      spec: {volume: orders, target: {bucket: archive}, retention: {min: 3, max: 3}}
  - name: min must not be above max
    initial:
      spec: {volume: orders, target: {bucket: archive}, retention: {min: 4, max: 3}}
    expectedError: min must not be above max
  onUpdate:
  - name: the bucket can change
    initial:
      spec: {volume: orders, target: {bucket: archive}}
    updated:
      spec: {volume: orders, target: {bucket: vault}}
  - name: the volume cannot change
    initial:
      spec: {volume: orders, target: {bucket: archive}}
    updated:
      spec: {volume: invoices, target: {bucket: archive}}
    expectedError: the volume of a backup cannot be changed
