// Package crd takes a CustomResourceDefinition through the API server's write
// path, in the server's order (judge.go):
//
//  1. the API version, and the size of the request
//  2. decoding, defaults and conversion (decode.go)
//  3. dropping the keys that the release lacks (latekeys.go)
//  4. validation (validate.go, v1beta1.go), of CEL rules (rules.go, costs.go) and of patterns (patterns.go)
//  5. the faults that the server would find once those are repaired (stages.go)
//  6. warnings, and conditions that the server sets afterwards (warnings.go)
//
// The explain files turn the server's errors into findings. version.go compiles
// a version when a resource needs it, and set.go finds the CRD of a kind.
// prices.go and bounds.go give the estimates of step 4, and what they depend on.
// establish.go follows a stored CRD further, and xrd.go makes CRDs of Crossplane's XRDs.
package crd

import (
	"cmp"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/celrules"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

// The group and kind of CRDs themselves.
const (
	Group = apiextensions.GroupName
	Kind  = "CustomResourceDefinition"
)

// Is reports whether the document is a CRD.
func Is(doc *source.Document) bool {
	group, _ := doc.GroupVersion()
	return group == Group && doc.Kind() == Kind
}

// A Definition is a CRD in a file. It is safe for concurrent use.
type Definition struct {
	Doc *source.Document
	// Old is the CRD that this one replaces, or nil.
	Old        *Definition
	Strictness diag.Strictness
	// Inherited judges a v1beta1 CRD as if the cluster had taken it before that version was removed.
	Inherited bool
	// OnlyDefines says that nobody is shown the warnings, so they need no positions.
	OnlyDefines bool
	// Compiler may be shared, so that equal rules of several CRDs compile once.
	Compiler    *celrules.Compiler
	ownCompiler celrules.Compiler
	// Shared may be nil. CRDs that have the same one must have the same Compiler.
	Shared *Shared
	// Verdicts may be nil.
	Verdicts Verdicts
	role     xrdRole

	decodeOnce sync.Once
	decoded    decoded
	// What is costly, and the same for several releases.
	newest    onceFaults
	needsOnce sync.Once
	needs     []need

	judgements release.Memo[*Judgement]
	compiled   sync.Map // *release.Memo[*Version] by name
}

// Verdicts remembers CRDs between runs.
type Verdicts interface {
	// Valid returns true for a document that was valid before, and otherwise asks validate.
	Valid(doc *source.Document, validate func() bool) bool
}

type onceFaults struct {
	sync.Once
	faults []fault
}

var (
	groupPath = diag.Keys("spec", "group")
	namesPath = diag.Keys("spec", "names")
	kindPath  = namesPath.Key("kind")
)

func (d *Definition) compiler() *celrules.Compiler { return cmp.Or(d.Compiler, &d.ownCompiler) }

// IsDerived reports whether Crossplane makes the CRD of an XRD.
func (d *Definition) IsDerived() bool { return d.role != "" }

// Group returns the group that the CRD defines a kind in.
func (d *Definition) Group() string { return groupPath.Text(d.Doc.Object) }

// Kind returns the kind that the CRD defines.
func (d *Definition) Kind() string { return kindPath.Text(d.Doc.Object) }

// A Judgement is one release's answer to a CRD. Nothing in it may be changed.
type Judgement struct {
	// Findings have their positions, and are sorted.
	Findings []diag.Finding
	// CRD is what the server would store, or nil if it refuses.
	CRD *apiextensions.CustomResourceDefinition
}

// Refusal returns the first reason why the server refuses the CRD, or nil.
func (j *Judgement) Refusal() *diag.Finding { return diag.FirstError(j.Findings) }

// ServedVersions names the versions that an accepted CRD serves.
func (j *Judgement) ServedVersions() []string {
	var names []string
	for _, version := range j.CRD.Spec.Versions {
		if version.Served {
			names = append(names, version.Name)
		}
	}
	return names
}

// Judge returns the release's answer to a create, or to an update of Old.
func (d *Definition) Judge(b *release.Behavior) *Judgement {
	return d.judgements.Get(b, func(b *release.Behavior) *Judgement {
		crd, findings := d.judge(b)
		for i := range findings {
			findings[i].Fixable = findings[i].Fixable || d.isFixable(&findings[i])
		}
		if diag.FirstError(findings) != nil {
			crd = nil
		}
		if crd == nil || !d.OnlyDefines {
			d.Doc.Place(findings)
		}
		return &Judgement{Findings: findings, CRD: crd}
	})
}

// A Schema is one of a CRD's root schemas, with its two addresses.
type Schema struct {
	Root   *schema.Props
	Path   diag.Path   // in the user's document
	Server *field.Path // in the server's errors
}

// Finding returns f with its path, which starts at the root schema, made whole.
func (s Schema) Finding(f diag.Finding) diag.Finding {
	f.Field, f.Path = schema.ServerPath(s.Server, f.Path).String(), s.Path.Join(f.Path)
	return f
}

// Schemas lists the root schemas of a form of this CRD. Versions that all
// have the same schema share one.
func (d *Definition) Schemas(crd *apiextensions.CustomResourceDefinition) []Schema {
	var schemas []Schema
	add := func(holder *apiextensions.CustomResourceValidation, server *field.Path) {
		if holder != nil && holder.OpenAPIV3Schema != nil {
			server = server.Child("openAPIV3Schema")
			schemas = append(schemas, Schema{holder.OpenAPIV3Schema, d.pathOf(server.String()), server})
		}
	}
	add(crd.Spec.Validation, field.NewPath("spec", "validation"))
	for i, version := range crd.Spec.Versions {
		add(version.Schema, field.NewPath("spec", "versions").Index(i).Child("schema"))
	}
	return schemas
}

// v1Spellings undo the conversion to the server's internal form, which moves
// what all versions share to the top of spec, and keeps v1beta1's names.
var v1Spellings = strings.NewReplacer(
	"^spec.validation", "spec.versions[0].schema",
	"^spec.schema", "spec.versions[0].schema",
	"^spec.subresources", "spec.versions[0].subresources",
	"^spec.additionalPrinterColumns", "spec.versions[0].additionalPrinterColumns",
	"^spec.selectableFields", "spec.versions[0].selectableFields",
	"^spec.conversion.webhookClientConfig", "spec.conversion.webhook.clientConfig",
	"^spec.conversion.conversionReviewVersions", "spec.conversion.webhook.conversionReviewVersions",
	"^spec.version$", "spec.versions[0].name",
	"].JSONPath$", "].jsonPath",
)

// pathOf finds the server's field in the user's document.
func (d *Definition) pathOf(serverField string) diag.Path {
	if strings.HasPrefix(serverField, "status.storedVersions") {
		return diag.Keys("spec", "versions")
	}
	if !d.IsV1beta1() {
		serverField = strings.TrimSuffix(strings.TrimPrefix(v1Spellings.Replace("^"+serverField+"$"), "^"), "$")
	}
	return diag.Resolve(d.Doc.Object, serverField, nil)
}
