// Package builtin lets a [crdsmith.Checker] judge the kinds that Kubernetes
// defines, and apply admission policies:
//
//	crdsmith.NewChecker(ctx, crdsmith.Options{BuiltIn: builtin.Cluster{}})
//
// It is a package of its own because it compiles much of k8s.io/kubernetes.
// Importing it registers Kubernetes' feature gates, and wraps the process-wide
// DefaultFeatureGate so that each Checker has its own gates. Other code in the
// process sees the gates that it saw before.
package builtin

import (
	"maps"

	"github.com/crdsmith/crdsmith/internal/check"
	"github.com/crdsmith/crdsmith/internal/kube/builtin/registry"
)

// A Cluster says how a cluster differs from a default one of its release. The zero value is ready to use.
type Cluster struct {
	// FeatureGates is kube-apiserver's --feature-gates.
	FeatureGates map[string]bool
	// RuntimeConfig is its --runtime-config, with keys such as "resource.k8s.io/v1beta2".
	RuntimeConfig map[string]bool
}

// Extend implements [crdsmith.Extension]. It fails on a gate or an API that no release has.
func (c Cluster) Extend(options *check.Options) (err error) {
	options.Kubernetes, err = registry.New(maps.Clone(c.FeatureGates))
	if err != nil {
		return err
	}
	options.APIs = maps.Clone(c.RuntimeConfig)
	return options.APIs.Validate()
}
