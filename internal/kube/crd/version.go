package crd

import (
	"fmt"
	"slices"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apimachinery/pkg/runtime"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/crdsmith/crdsmith/internal/kube/celrules"
	"github.com/crdsmith/crdsmith/internal/kube/fastpath/pruner"
	"github.com/crdsmith/crdsmith/internal/kube/fastpath/rules"
	"github.com/crdsmith/crdsmith/internal/kube/fastpath/validator"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

// A Version is one version of an accepted CRD, ready for resources. It is
// safe for concurrent use.
type Version struct {
	Definition *Definition
	CRD        *apiextensions.CustomResourceDefinition
	Name       string
	Schema     Schema // its Root is nil if the version has none

	Namespaced   bool
	Prunes       bool
	Subresources apiextensions.CustomResourceSubresources

	// Structural converts the schema on first use. It returns nil if that cannot be done.
	Structural func() *structural.Structural
	Pruner     *pruner.Node // nil unless the version prunes
	Validator  *validator.Node
	// StatusValidator is for writes to the status subresource.
	StatusValidator *validator.Node
	// Rules compiles the CEL rules on first use. It returns nil if there are none.
	Rules func() *cel.Validator
	// QuickRules judges most new objects without that. It is nil if there are no rules.
	QuickRules *rules.Node
	// Tracer evaluates the rules one by one.
	Tracer func() *celrules.Tracer
}

// Version compiles the named version, which the CRD must have, of a CRD that
// the release accepts.
func (d *Definition) Version(b *release.Behavior, name string) *Version {
	memo, found := d.compiled.Load(name)
	if !found {
		memo, _ = d.compiled.LoadOrStore(name, &release.Memo[*Version]{})
	}
	return memo.(*release.Memo[*Version]).Get(b, func(b *release.Behavior) *Version {
		version, err := d.compile(b, d.Judge(b).CRD, name)
		if err != nil {
			panic(fmt.Errorf("the server accepts the CRD but cannot serve it: %w", err))
		}
		return version
	})
}

// Served is Version for any name. It returns nil unless the release accepts the CRD and serves that version.
func (d *Definition) Served(b *release.Behavior, name string) *Version {
	if judgement := d.Judge(b); judgement.CRD == nil || !slices.Contains(judgement.ServedVersions(), name) {
		return nil
	}
	return d.Version(b, name)
}

func (d *Definition) compile(b *release.Behavior, crd *internalCRD, name string) (*Version, error) {
	v := &Version{
		Definition: d, CRD: crd, Name: name,
		Namespaced: crd.Spec.Scope == apiextensions.NamespaceScoped,
		Prunes:     crd.Spec.PreserveUnknownFields == nil || !*crd.Spec.PreserveUnknownFields,
		Schema:     d.SchemaOf(crd, name),
	}
	subresources, err := apiextensions.GetSubresourcesForVersion(crd, name)
	if err != nil {
		return nil, err
	}
	if subresources != nil {
		v.Subresources = *subresources
	}
	root := v.Schema.Root
	// A null then passes pruning and defaulting untouched; the validator has its own schema.
	keepsNulls := root != nil && v.Prunes && !b.Has(release.NullPruning)
	if v.Prunes {
		v.Pruner = pruner.Compile(root, keepsNulls)
	}
	anyRules := false
	schema.Scan(root, func(n *schema.Node) {
		anyRules = anyRules || hasRules(n)
		askAboutFormat(b, n.Props)
	})
	if anyRules {
		v.QuickRules = d.shared().rules.Prepare(d.compiler(), b, root)
	}
	asked := *b
	v.Validator = validator.Compile(root, func(s *spec.Schema) error { return adapt(new(asked), s) }, formatsOf(new(asked)))
	v.StatusValidator = validator.Compile(statusOf(root), func(s *spec.Schema) error { return adapt(new(asked), s) }, formatsOf(new(asked)))
	v.Structural = sync.OnceValue(func() *structural.Structural {
		s := toStructural(root, keepsNulls)
		if anyRules {
			d.compiler().RewriteFor(new(asked), s) // preparing the rules has asked the same
		}
		return s
	})
	v.Rules = sync.OnceValue(func() *cel.Validator { return cel.NewValidator(v.Structural(), true, celconfig.PerCallLimit) })
	v.Tracer = sync.OnceValue(func() *celrules.Tracer { return d.compiler().Tracer(v.Structural()) })
	return v, nil
}

// toStructural returns nil for a schema that validates but neither prunes nor defaults.
func toStructural(root *schema.Props, allNullable bool) *structural.Structural {
	s, err := structural.NewStructural(root)
	if err != nil || s == nil {
		return nil
	}
	(&structural.Visitor{Structural: func(s *structural.Structural) bool {
		// The CRD's own defaults must not be pruned.
		s.Default.Object, s.Nullable = runtime.DeepCopyJSONValue(s.Default.Object), s.Nullable || allNullable
		return allNullable || s.Default.Object != nil
	}}).Visit(s)
	if err := defaulting.PruneDefaults(s); err != nil {
		panic(fmt.Errorf("the server accepts the CRD but cannot serve it: %w", err))
	}
	return s
}

// SchemaOf returns the schema of the named version.
func (d *Definition) SchemaOf(crd *apiextensions.CustomResourceDefinition, version string) Schema {
	if holder, err := apiextensions.GetSchemaForVersion(crd, version); err == nil && holder != nil {
		for _, s := range d.Schemas(crd) {
			if s.Root == holder.OpenAPIV3Schema {
				return s
			}
		}
	}
	return Schema{}
}
