# Sourced by the CI scripts: installs programs into a cache and puts them on PATH.

export CGO_ENABLED=0
tools=${XDG_CACHE_HOME:-$HOME/.cache}/crdsmith-tools

step() { printf '\n== %s (%ds)\n' "$*" "$SECONDS"; }

# conda_tools NAME PACKAGE... installs packages from conda-forge, once.
conda_tools() {
  local prefix=$tools/$1
  shift
  if [[ $(cat "$prefix/.packages" 2>/dev/null) != "$*" ]]; then
    rm -rf "$prefix"
    micromamba create -q -y -p "$prefix" -c conda-forge "$@"
    echo "$*" >"$prefix/.packages"
  fi
  PATH=$prefix/bin:$PATH
}

# go_tool NAME PACKAGE@VERSION builds a Go program, once.
go_tool() {
  local bin=$tools/go/$1-${2##*@}
  [[ -x $bin/$1 ]] || GOBIN=$bin go install "$2"
  PATH=$bin:$PATH
}

need_linter() {
  local version=2.12.2
  if command -v micromamba >/dev/null; then
    conda_tools lint "golangci-lint=$version"
  else
    go_tool golangci-lint "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$version"
  fi
}

need_pyyaml() {
  python3 -c 'import yaml; yaml.CSafeLoader' 2>/dev/null || conda_tools python python pyyaml
}

need_external_programs() {
  { command -v chromium && command -v firefox-esr; } >/dev/null || { apt-get update -qq && apt-get install -y -qq chromium firefox-esr; }
  command -v npm >/dev/null || conda_tools node nodejs
  [[ -d $tools/npm/node_modules/puppeteer-core ]] || npm install --prefix "$tools/npm" yaml-language-server@1.25.0 puppeteer-core@24.43.1
  PATH=$tools/npm/node_modules/.bin:$PATH
  export NODE_PATH=$tools/npm/node_modules
  conda_tools editor nvim
  conda_tools clients kubernetes-client kubernetes-helm terraform terraform-provider-kubernetes etcd kustomize
  go_tool kubeconform github.com/yannh/kubeconform/cmd/kubeconform@v0.8.0
  go_tool controller-gen sigs.k8s.io/controller-tools/cmd/controller-gen@v0.23.0
}
