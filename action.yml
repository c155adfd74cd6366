name: crdsmith check
description: Check CRDs and Kubernetes manifests as the API server would, without a cluster.
branding: {icon: check-circle, color: blue}

inputs:
  paths:
    description: Files and directories to check, one on each line.
    default: .
  crds:
    description: Files and directories with more CRDs, one on each line.
  kubernetes:
    description: A Kubernetes release such as 1.34, or a range such as 1.29..1.37.
  format:
    description: The output format, one of github, text, json, sarif and junit.
    default: github
  output-file:
    description: A file for the report, which otherwise goes to the log.
  args:
    description: More arguments of crdsmith check, one on each line.
  fetch:
    description: Whether to download what crdsmith.lock pins, if the workspace has one.
    default: "true"

runs:
  using: composite
  steps:
    # A branch or a tag can move, so the cache is keyed by the source itself.
    - id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        hash=$(find go.mod go.sum cmd internal -type f | LC_ALL=C sort | tr '\n' '\0' | xargs -0 cat | git hash-object --stdin)
        echo "hash=$hash" >>"$GITHUB_OUTPUT"
    - id: cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/crdsmith-bin
        key: crdsmith-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/setup-go@v6
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false
    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      env: {CGO_ENABLED: "0", GOWORK: "off"}
      run: go build -C "$GITHUB_ACTION_PATH" -o "$RUNNER_TEMP/crdsmith-bin/" ./cmd/crdsmith
    # Saved now, because a job that fails on a finding saves nothing at its end.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/crdsmith-bin
        key: ${{ steps.cache.outputs.cache-primary-key }}
    - id: downloads
      if: inputs.fetch == 'true' && hashFiles('crdsmith.lock') != ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/crdsmith-cache/crdsmith/sources
        key: crdsmith-sources-${{ hashFiles('crdsmith.lock') }}
        restore-keys: crdsmith-sources-
    - if: steps.downloads.outcome == 'success'
      shell: bash
      env:
        XDG_CACHE_HOME: ${{ runner.temp }}/crdsmith-cache
      run: '"$RUNNER_TEMP/crdsmith-bin/crdsmith" fetch --locked'
    - if: steps.downloads.outcome == 'success' && steps.downloads.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/crdsmith-cache/crdsmith/sources
        key: ${{ steps.downloads.outputs.cache-primary-key }}
    # Inputs travel in the environment, so the shell never reads them as code.
    - shell: bash
      env:
        XDG_CACHE_HOME: ${{ runner.temp }}/crdsmith-cache
        CRDSMITH: ${{ runner.temp }}/crdsmith-bin/crdsmith
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_CRDS: ${{ inputs.crds }}
        INPUT_KUBERNETES: ${{ inputs.kubernetes }}
        INPUT_FORMAT: ${{ inputs.format }}
        INPUT_OUTPUT_FILE: ${{ inputs.output-file }}
        INPUT_ARGS: ${{ inputs.args }}
      run: bash "$GITHUB_ACTION_PATH/.github/action.sh"
