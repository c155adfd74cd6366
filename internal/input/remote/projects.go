package remote

import (
	"maps"
	"slices"
	"strings"
)

// A project has its CRDs at an address, in which VERSION stands for a version without its v.
type project struct {
	url string
	// git and path are for one that has no single file.
	git, path string
	groups    []string // of its kinds, or what they end in
}

const (
	github = "https://github.com/"
	raw    = "https://raw.githubusercontent.com/"
)

func release(repository, file string) string {
	return github + repository + "/releases/download/vVERSION/" + file
}

var projects = map[string]project{
	"argo-cd":                  {git: github + "argoproj/argo-cd", path: "manifests/crds", groups: []string{"argoproj.io"}},
	"argo-rollouts":            {url: release("argoproj/argo-rollouts", "install.yaml")},
	"argo-workflows":           {url: release("argoproj/argo-workflows", "install.yaml")},
	"cert-manager":             {url: release("cert-manager/cert-manager", "cert-manager.crds.yaml"), groups: []string{"cert-manager.io"}},
	"cloudnative-pg":           {url: release("cloudnative-pg/cloudnative-pg", "cnpg-VERSION.yaml"), groups: []string{"postgresql.cnpg.io"}},
	"external-secrets":         {url: raw + "external-secrets/external-secrets/vVERSION/deploy/crds/bundle.yaml", groups: []string{"external-secrets.io"}},
	"external-snapshotter":     {git: github + "kubernetes-csi/external-snapshotter", path: "client/config/crd", groups: []string{"snapshot.storage.k8s.io"}},
	"flux":                     {url: release("fluxcd/flux2", "install.yaml"), groups: []string{"toolkit.fluxcd.io"}},
	"flux-operator":            {url: release("controlplaneio-fluxcd/flux-operator", "install.yaml"), groups: []string{"fluxcd.controlplane.io"}},
	"gateway-api":              {url: release("kubernetes-sigs/gateway-api", "standard-install.yaml"), groups: []string{"gateway.networking.k8s.io"}},
	"gateway-api-experimental": {url: release("kubernetes-sigs/gateway-api", "experimental-install.yaml")},
	"keda":                     {url: release("kedacore/keda", "keda-VERSION-crds.yaml"), groups: []string{"keda.sh"}},
	"kyverno":                  {url: release("kyverno/kyverno", "install.yaml"), groups: []string{"kyverno.io"}},
	"prometheus-operator":      {url: release("prometheus-operator/prometheus-operator", "stripped-down-crds.yaml"), groups: []string{"monitoring.coreos.com"}},
}

// Projects returns the short names, sorted.
func Projects() []string { return slices.Sorted(maps.Keys(projects)) }

// OfProject returns the request for a project's release, and the path of its CRDs in the download.
func OfProject(name, version string) (_ Request, within string, isKnown bool) {
	p, isKnown := projects[name]
	version = strings.TrimPrefix(version, "v")
	if p.git != "" {
		return Request{Kind: Git, URL: p.git, Version: "v" + version}, p.path, isKnown
	}
	return Request{Kind: File, URL: strings.ReplaceAll(p.url, "VERSION", version)}, FileName, isKnown
}

// ProjectOf names the project that defines an API group, or returns "".
func ProjectOf(group string) string {
	for _, name := range Projects() {
		if slices.ContainsFunc(projects[name].groups, func(own string) bool { return group == own || strings.HasSuffix(group, "."+own) }) {
			return name
		}
	}
	return ""
}
