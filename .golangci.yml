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
      ignore-rules: [spelt, misspelt]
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
          files: ["**/internal/diag/**", "**/internal/release/**", "!$test"]
          deny: [{pkg: github.com/crdsmith/crdsmith, desc: imports point downwards}]
        source:
          list-mode: lax
          files: ["**/internal/source/**", "**/internal/schema/**", "**/internal/write/**", "!$test"]
          deny: [{pkg: github.com/crdsmith/crdsmith, desc: imports point downwards}]
          allow:
            - github.com/crdsmith/crdsmith/internal/diag
            - github.com/crdsmith/crdsmith/internal/release
        compiled:
          list-mode: lax
          files: ["**/internal/validator/**", "**/internal/pruner/**", "**/internal/celrules/**", "!$test"]
          deny: [{pkg: github.com/crdsmith/crdsmith, desc: imports point downwards}]
          allow:
            - github.com/crdsmith/crdsmith/internal/diag
            - github.com/crdsmith/crdsmith/internal/schema
        explain:
          list-mode: lax
          files: ["**/internal/explain/**", "**/internal/shape/**", "!$test"]
          deny: [{pkg: github.com/crdsmith/crdsmith, desc: imports point downwards}]
          allow:
            - github.com/crdsmith/crdsmith/internal/diag
            - github.com/crdsmith/crdsmith/internal/release
            - github.com/crdsmith/crdsmith/internal/source
            - github.com/crdsmith/crdsmith/internal/explain
        crd:
          list-mode: lax
          files: ["**/internal/crd/**", "!$test"]
          deny: [{pkg: github.com/crdsmith/crdsmith, desc: imports point downwards}]
          allow:
            - github.com/crdsmith/crdsmith/internal/diag
            - github.com/crdsmith/crdsmith/internal/release
            - github.com/crdsmith/crdsmith/internal/source
            - github.com/crdsmith/crdsmith/internal/schema
            - github.com/crdsmith/crdsmith/internal/validator
            - github.com/crdsmith/crdsmith/internal/celrules
            - github.com/crdsmith/crdsmith/internal/pruner
            - github.com/crdsmith/crdsmith/internal/write
            - github.com/crdsmith/crdsmith/internal/explain
            - github.com/crdsmith/crdsmith/internal/shape
        resource:
          list-mode: lax
          files: ["**/internal/resource/**", "**/internal/lint/**", "!$test"]
          deny: [{pkg: github.com/crdsmith/crdsmith, desc: imports point downwards}]
          allow:
            - github.com/crdsmith/crdsmith/internal/diag
            - github.com/crdsmith/crdsmith/internal/release
            - github.com/crdsmith/crdsmith/internal/source
            - github.com/crdsmith/crdsmith/internal/schema
            - github.com/crdsmith/crdsmith/internal/validator
            - github.com/crdsmith/crdsmith/internal/celrules
            - github.com/crdsmith/crdsmith/internal/pruner
            - github.com/crdsmith/crdsmith/internal/write
            - github.com/crdsmith/crdsmith/internal/explain
            - github.com/crdsmith/crdsmith/internal/shape
            - github.com/crdsmith/crdsmith/internal/crd
        check:
          list-mode: lax
          files: ["**/internal/check/**", "!$test"]
          deny: [{pkg: github.com/crdsmith/crdsmith, desc: imports point downwards}]
          allow:
            - github.com/crdsmith/crdsmith/internal/diag
            - github.com/crdsmith/crdsmith/internal/release
            - github.com/crdsmith/crdsmith/internal/source
            - github.com/crdsmith/crdsmith/internal/schema
            - github.com/crdsmith/crdsmith/internal/validator
            - github.com/crdsmith/crdsmith/internal/celrules
            - github.com/crdsmith/crdsmith/internal/pruner
            - github.com/crdsmith/crdsmith/internal/write
            - github.com/crdsmith/crdsmith/internal/explain
            - github.com/crdsmith/crdsmith/internal/shape
            - github.com/crdsmith/crdsmith/internal/crd
            - github.com/crdsmith/crdsmith/internal/resource
            - github.com/crdsmith/crdsmith/internal/lint
            - github.com/crdsmith/crdsmith/internal/builtin
        report:
          list-mode: lax
          files: ["**/internal/report/**", "!$test"]
          deny: [{pkg: github.com/crdsmith/crdsmith, desc: imports point downwards}]
          allow:
            - github.com/crdsmith/crdsmith/internal/diag
            - github.com/crdsmith/crdsmith/internal/release
            - github.com/crdsmith/crdsmith/internal/source
            - github.com/crdsmith/crdsmith/internal/explain
        logic:
          list-mode: lax
          files: ["**/internal/logic/**", "**/internal/automaton/**", "!$test"]
          deny: [{pkg: github.com/crdsmith/crdsmith, desc: imports point downwards}]
          allow:
            - github.com/crdsmith/crdsmith/internal/automaton
        meaning:
          list-mode: lax
          files: ["**/internal/meaning/**", "!$test"]
          deny: [{pkg: github.com/crdsmith/crdsmith, desc: imports point downwards}]
          allow:
            - github.com/crdsmith/crdsmith/internal/diag
            - github.com/crdsmith/crdsmith/internal/schema
            - github.com/crdsmith/crdsmith/internal/celrules
            - github.com/crdsmith/crdsmith/internal/crd
            - github.com/crdsmith/crdsmith/internal/logic
        example:
          list-mode: lax
          files: ["**/internal/example/**", "!$test"]
          deny: [{pkg: github.com/crdsmith/crdsmith, desc: imports point downwards}]
          allow:
            - github.com/crdsmith/crdsmith/internal/diag
            - github.com/crdsmith/crdsmith/internal/release
            - github.com/crdsmith/crdsmith/internal/source
            - github.com/crdsmith/crdsmith/internal/schema
            - github.com/crdsmith/crdsmith/internal/explain
            - github.com/crdsmith/crdsmith/internal/crd
            - github.com/crdsmith/crdsmith/internal/resource
            - github.com/crdsmith/crdsmith/internal/logic
            - github.com/crdsmith/crdsmith/internal/meaning
        diff:
          list-mode: lax
          files: ["**/internal/diff/**", "!$test"]
          deny: [{pkg: github.com/crdsmith/crdsmith, desc: imports point downwards}]
          allow:
            - github.com/crdsmith/crdsmith/internal/diag
            - github.com/crdsmith/crdsmith/internal/release
            - github.com/crdsmith/crdsmith/internal/source
            - github.com/crdsmith/crdsmith/internal/schema
            - github.com/crdsmith/crdsmith/internal/explain
            - github.com/crdsmith/crdsmith/internal/crd
            - github.com/crdsmith/crdsmith/internal/resource
            - github.com/crdsmith/crdsmith/internal/write
            - github.com/crdsmith/crdsmith/internal/check
            - github.com/crdsmith/crdsmith/internal/logic
            - github.com/crdsmith/crdsmith/internal/meaning
            - github.com/crdsmith/crdsmith/internal/example
        publish:
          list-mode: lax
          files: ["**/internal/publish/**", "!$test"]
          deny: [{pkg: github.com/crdsmith/crdsmith, desc: imports point downwards}]
          allow:
            - github.com/crdsmith/crdsmith/internal/diag
            - github.com/crdsmith/crdsmith/internal/release
            - github.com/crdsmith/crdsmith/internal/source
            - github.com/crdsmith/crdsmith/internal/schema
            - github.com/crdsmith/crdsmith/internal/validator
            - github.com/crdsmith/crdsmith/internal/celrules
            - github.com/crdsmith/crdsmith/internal/pruner
            - github.com/crdsmith/crdsmith/internal/write
            - github.com/crdsmith/crdsmith/internal/explain
            - github.com/crdsmith/crdsmith/internal/shape
            - github.com/crdsmith/crdsmith/internal/crd
            - github.com/crdsmith/crdsmith/internal/resource
            - github.com/crdsmith/crdsmith/internal/example
            - github.com/crdsmith/crdsmith/internal/publish
        serve:
          list-mode: lax
          files: ["**/internal/serve/**", "!$test"]
          deny: [{pkg: github.com/crdsmith/crdsmith, desc: imports point downwards}]
          allow:
            - github.com/crdsmith/crdsmith/internal/diag
            - github.com/crdsmith/crdsmith/internal/release
            - github.com/crdsmith/crdsmith/internal/source
            - github.com/crdsmith/crdsmith/internal/schema
            - github.com/crdsmith/crdsmith/internal/validator
            - github.com/crdsmith/crdsmith/internal/celrules
            - github.com/crdsmith/crdsmith/internal/pruner
            - github.com/crdsmith/crdsmith/internal/write
            - github.com/crdsmith/crdsmith/internal/explain
            - github.com/crdsmith/crdsmith/internal/shape
            - github.com/crdsmith/crdsmith/internal/crd
            - github.com/crdsmith/crdsmith/internal/resource
            - github.com/crdsmith/crdsmith/internal/publish
            - github.com/crdsmith/crdsmith/internal/serve
            - github.com/crdsmith/crdsmith/internal/atomicfile
        edit:
          list-mode: lax
          files: ["**/internal/edit/**", "!$test"]
          deny: [{pkg: github.com/crdsmith/crdsmith, desc: imports point downwards}]
          allow:
            - github.com/crdsmith/crdsmith/internal/diag
            - github.com/crdsmith/crdsmith/internal/source
        fix:
          list-mode: lax
          files: ["**/internal/fix/**", "!$test"]
          deny: [{pkg: github.com/crdsmith/crdsmith, desc: imports point downwards}]
          allow:
            - github.com/crdsmith/crdsmith/internal/diag
            - github.com/crdsmith/crdsmith/internal/release
            - github.com/crdsmith/crdsmith/internal/source
            - github.com/crdsmith/crdsmith/internal/schema
            - github.com/crdsmith/crdsmith/internal/validator
            - github.com/crdsmith/crdsmith/internal/celrules
            - github.com/crdsmith/crdsmith/internal/pruner
            - github.com/crdsmith/crdsmith/internal/write
            - github.com/crdsmith/crdsmith/internal/explain
            - github.com/crdsmith/crdsmith/internal/shape
            - github.com/crdsmith/crdsmith/internal/crd
            - github.com/crdsmith/crdsmith/internal/resource
            - github.com/crdsmith/crdsmith/internal/lint
            - github.com/crdsmith/crdsmith/internal/check
            - github.com/crdsmith/crdsmith/internal/edit
        generate:
          list-mode: lax
          files: ["**/internal/generate/**", "!$test"]
          deny: [{pkg: github.com/crdsmith/crdsmith, desc: imports point downwards}]
          allow:
            - github.com/crdsmith/crdsmith/internal/diag
            - github.com/crdsmith/crdsmith/internal/release
            - github.com/crdsmith/crdsmith/internal/source
            - github.com/crdsmith/crdsmith/internal/schema
            - github.com/crdsmith/crdsmith/internal/validator
            - github.com/crdsmith/crdsmith/internal/celrules
            - github.com/crdsmith/crdsmith/internal/pruner
            - github.com/crdsmith/crdsmith/internal/write
            - github.com/crdsmith/crdsmith/internal/explain
            - github.com/crdsmith/crdsmith/internal/shape
            - github.com/crdsmith/crdsmith/internal/crd
            - github.com/crdsmith/crdsmith/internal/resource
            - github.com/crdsmith/crdsmith/internal/lint
            - github.com/crdsmith/crdsmith/internal/fix
        builtin:
          list-mode: lax
          files: ["**/internal/builtin/**", "!$test"]
          deny: [{pkg: github.com/crdsmith/crdsmith, desc: imports point downwards}]
          allow:
            - github.com/crdsmith/crdsmith/internal/diag
            - github.com/crdsmith/crdsmith/internal/release
            - github.com/crdsmith/crdsmith/internal/source
            - github.com/crdsmith/crdsmith/internal/explain
            - github.com/crdsmith/crdsmith/internal/shape
        repository:
          list-mode: lax
          files: ["**/internal/repository/**", "!$test"]
          deny: [{pkg: github.com/crdsmith/crdsmith, desc: imports point downwards}]
          allow:
            - github.com/crdsmith/crdsmith/internal/diag
            - github.com/crdsmith/crdsmith/internal/source
        root:
          list-mode: lax
          files: ["${config-path}/*.go", "!$test"]
          deny: [{pkg: github.com/crdsmith/crdsmith, desc: a program that only checks links nothing else}]
          allow:
            - github.com/crdsmith/crdsmith/internal/check
            - github.com/crdsmith/crdsmith/internal/diag
            - github.com/crdsmith/crdsmith/internal/release
            - github.com/crdsmith/crdsmith/internal/repository
            - github.com/crdsmith/crdsmith/internal/source
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/crdsmith/crdsmith]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
