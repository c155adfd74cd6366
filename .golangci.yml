version: "2"

run:
  build-tags: [external]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    misspell:
      ignore-rules: [spelt, misspelt, creater]
    revive:
      rules:
        - {name: context-as-argument}
        - {name: error-naming}
        - {name: error-return}
        - {name: indent-error-flow}
        - {name: receiver-naming}
        - {name: superfluous-else}
        - {name: unreachable-code}
        - {name: unused-parameter}
        - {name: var-naming}
    # Each layer may import only the layers that it lists: see docs/architecture.md.
    depguard:
      rules:
        foundation:
          list-mode: lax
          files: ["**/internal/atomicfile/**", "**/internal/cache/**", "**/internal/diag/**", "**/internal/prose/**", "!$test"]
          deny: [{pkg: github.com/crdsmith/crdsmith, desc: imports point downwards}]
          allow:
            - github.com/crdsmith/crdsmith/internal/atomicfile
            - github.com/crdsmith/crdsmith/internal/diag
        # The one import that points upwards: the steps of a server take a source.Document.
        kube:
          list-mode: lax
          files: ["**/internal/kube/**", "!$test"]
          deny: [{pkg: github.com/crdsmith/crdsmith, desc: imports point downwards}]
          allow:
            - github.com/crdsmith/crdsmith/internal/atomicfile
            - github.com/crdsmith/crdsmith/internal/diag
            - github.com/crdsmith/crdsmith/internal/prose
            - github.com/crdsmith/crdsmith/internal/kube
            - github.com/crdsmith/crdsmith/internal/input/source
        source:
          list-mode: lax
          files: ["**/internal/input/source/**", "!$test"]
          deny: [{pkg: github.com/crdsmith/crdsmith, desc: imports point downwards}]
          allow:
            - github.com/crdsmith/crdsmith/internal/atomicfile
            - github.com/crdsmith/crdsmith/internal/diag
            - github.com/crdsmith/crdsmith/internal/prose
            - github.com/crdsmith/crdsmith/internal/kube/servererr
        input:
          list-mode: lax
          files: ["**/internal/input/**", "!$test"]
          deny: [{pkg: github.com/crdsmith/crdsmith, desc: imports point downwards}]
          allow:
            - github.com/crdsmith/crdsmith/internal/atomicfile
            - github.com/crdsmith/crdsmith/internal/cache
            - github.com/crdsmith/crdsmith/internal/diag
            - github.com/crdsmith/crdsmith/internal/prose
            - github.com/crdsmith/crdsmith/internal/kube
            - github.com/crdsmith/crdsmith/internal/input
        solver:
          list-mode: lax
          files: ["**/internal/solver/**", "!$test"]
          deny: [{pkg: github.com/crdsmith/crdsmith, desc: imports point downwards}]
          allow:
            - github.com/crdsmith/crdsmith/internal/atomicfile
            - github.com/crdsmith/crdsmith/internal/diag
            - github.com/crdsmith/crdsmith/internal/prose
            - github.com/crdsmith/crdsmith/internal/kube
            - github.com/crdsmith/crdsmith/internal/input
            - github.com/crdsmith/crdsmith/internal/solver
        jobs:
          list-mode: lax
          files: ["**/internal/apiserver/**", "**/internal/check/**", "**/internal/cost/**", "**/internal/diff/**", "**/internal/fetch/**", "**/internal/fix/**", "**/internal/gen/**", "**/internal/publish/**", "**/internal/suite/**", "!$test"]
          deny: [{pkg: github.com/crdsmith/crdsmith, desc: imports point downwards}]
          allow:
            - github.com/crdsmith/crdsmith/internal/atomicfile
            - github.com/crdsmith/crdsmith/internal/cache
            - github.com/crdsmith/crdsmith/internal/diag
            - github.com/crdsmith/crdsmith/internal/prose
            - github.com/crdsmith/crdsmith/internal/kube
            - github.com/crdsmith/crdsmith/internal/input
            - github.com/crdsmith/crdsmith/internal/solver
            - github.com/crdsmith/crdsmith/internal/apiserver
            - github.com/crdsmith/crdsmith/internal/check
            - github.com/crdsmith/crdsmith/internal/fix
            - github.com/crdsmith/crdsmith/internal/publish
        report:
          list-mode: lax
          files: ["**/internal/report/**", "!$test"]
          deny: [{pkg: github.com/crdsmith/crdsmith, desc: a format sees only results}]
          allow:
            - github.com/crdsmith/crdsmith/internal/atomicfile
            - github.com/crdsmith/crdsmith/internal/diag
            - github.com/crdsmith/crdsmith/internal/prose
            - github.com/crdsmith/crdsmith/internal/kube/release
            - github.com/crdsmith/crdsmith/internal/input/source
        root:
          list-mode: lax
          files: ["${config-path}/*.go", "!$test"]
          deny: [{pkg: github.com/crdsmith/crdsmith, desc: a program that only checks links nothing else}]
          allow:
            - github.com/crdsmith/crdsmith/internal/check
            - github.com/crdsmith/crdsmith/internal/diag
            - github.com/crdsmith/crdsmith/internal/input
            - github.com/crdsmith/crdsmith/internal/kube
            - github.com/crdsmith/crdsmith/internal/report
            - github.com/crdsmith/crdsmith/internal/suite
        upstream-tools:
          list-mode: lax
          files: ["**/internal/kube/**", "**/internal/input/**", "**/internal/check/**", "!$test"]
          deny:
            - {pkg: sigs.k8s.io/controller-tools, desc: the root package must not link controller-tools}
            - {pkg: go.etcd.io/etcd/server, desc: the root package must not link an etcd server}
        kubernetes:
          list-mode: lax
          files: ["**/internal/**", "!**/internal/kube/builtin/registry/**", "!**/internal/kube/gates/**", "!**/internal/apiserver/**", "!$test"]
          deny: [{pkg: k8s.io/kubernetes, desc: a program links it only by choice}]
  exclusions:
    presets: [std-error-handling]
    rules:
      # Users' kustomizations still have the fields that kustomize deprecates.
      - {path: internal/input/render/kustomize/, linters: [staticcheck], text: SA1019}

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/crdsmith/crdsmith]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
