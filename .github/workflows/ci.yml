# Builds, tests and lints. The scorers are left out, since their files are not in the repository.
name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/cache@v4
        with:
          path: ~/.cache/crdsmith-tools
          key: tools-${{ runner.os }}-${{ hashFiles('.ci/tools.sh', 'go.mod') }}
      - run: .ci/run
