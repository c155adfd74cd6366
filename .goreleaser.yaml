version: 2
project_name: crdsmith

builds:
  - &build
    id: crdsmith
    binary: crdsmith
    main: ./cmd/crdsmith
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/crdsmith/crdsmith/internal/cli.buildVersion=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
  # The same program, under the name that kubectl looks for.
  - <<: *build
    id: kubectl-crdsmith
    binary: kubectl-crdsmith

# An archive for each name, since one with both would double every download.
archives:
  - &archive
    id: crdsmith
    ids: [crdsmith]
    name_template: "{{ .Binary }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    formats: [tar.gz]
    format_overrides:
      - {goos: windows, formats: [zip]}
    files: [LICENSE, README.md]
  - <<: *archive
    id: kubectl-crdsmith
    ids: [kubectl-crdsmith]

checksum:
  name_template: checksums.txt
