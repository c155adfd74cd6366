- id: crdsmith
  name: crdsmith check
  description: Check CRDs and Kubernetes manifests as the API server would.
  language: golang
  entry: crdsmith check .
  # The CRD of a changed resource is in another file, and a file that is named
  # on the command line is judged as written, even if it is a patch or a template.
  pass_filenames: false
  files: \.(ya?ml|json|tpl|env)$
