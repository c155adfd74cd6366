# Runs the Action on the examples. actionlint checks action.yml through this use.
name: Action
on:
  pull_request:
    paths: [action.yml, .github/**]
permissions:
  contents: read
jobs:
  examples:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: ./
        with:
          paths: examples/backup/nightly.yaml
          crds: examples/backup/crd.yaml
          kubernetes: "1.34"
          format: sarif
          output-file: crdsmith.sarif
          args: --require-schemas
      - run: test -s crdsmith.sarif
