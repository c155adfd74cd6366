package resource

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/explain"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/kube/shape"
)

// A malformedPolicy says what becomes of metadata of the wrong type: a
// request fails, but a stored object must stay readable.
type malformedPolicy bool

const (
	refuseMalformed malformedPolicy = false
	dropMalformed   malformedPolicy = true
)

// normalize prunes the object in place, and returns its metadata and the
// server's spelling of each field that it dropped.
func normalize(v *crd.Version, object map[string]any, malformed malformedPolicy) (*metav1.ObjectMeta, []string, error) {
	meta, unknown, err := readMetadata(object, malformed)
	if err != nil {
		return nil, nil, err
	}
	if v.Prunes {
		unknown = append(unknown, pruning.PruneWithOptions(object, v.Structural(), true, structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})...)
		defaulting.PruneNonNullableNullsWithoutDefaults(object, v.Structural())
	}
	fault, embedded := objectmeta.CoerceWithOptions(nil, object, v.Structural(), false, objectmeta.CoerceOptions{
		DropInvalidFields: bool(malformed), ReturnUnknownFieldPaths: true,
	})
	if fault != nil {
		return nil, nil, fault
	}
	return meta, append(unknown, embedded...), nil
}

func applyDefaults(v *crd.Version, object map[string]any) { defaulting.Default(object, v.Structural()) }

// decode reports whether the server can make an object of the request.
func (a *attempt) decode() bool {
	meta, unknown, err := a.pruneAndDefault()
	if fault, failed := errors.AsType[*field.Error](err); failed {
		a.report(a.explainUndecodable(fault)...)
		return false
	}
	a.meta = meta
	if len(unknown) > 0 && a.Strictness != diag.Ignore {
		setMetadata(a.object, meta)
		canRefuse := a.behavior.Has(release.FieldValidation)
		a.report(a.Strictness.Apply(a.explainUnknown(unknown), canRefuse)...)
		if !canRefuse || !a.Strictness.IsStrict() {
			a.meant = nil // an error must not be folded under a warning
		}
	}
	return true
}

// pruneAndDefault sets the object. Only its top level may be changed afterwards.
func (a *attempt) pruneAndDefault() (meta *metav1.ObjectMeta, unknown []string, err error) {
	if pruned, done := a.Version.Pruner.Apply(a.Doc.Object); done {
		a.object, a.mayRepeat = pruned.Object, pruned.MayRepeat
		meta, unknown, err = readMetadata(a.object, refuseMalformed)
		return meta, append(unknown, pruned.Unknown...), err
	}
	a.object, a.mayRepeat, a.mayEmbed = runtime.DeepCopyJSON(a.Doc.Object), true, true
	meta, unknown, err = normalize(a.Version, a.object, refuseMalformed)
	applyDefaults(a.Version, a.object)
	return meta, unknown, err
}

func (a *attempt) explainUndecodable(fault *field.Error) []diag.Finding {
	path := diag.Resolve(a.Doc.Object, fault.Field, nil)
	value, _ := path.In(a.Doc.Object)
	if path.Last() != "metadata" {
		finding := explain.WrongType(a.Doc, path, value, "string")
		finding.Field = fault.Field
		return []diag.Finding{finding}
	}
	if findings := shape.ObjectMeta.Check(a.Doc, path, value).Undecodable; len(findings) > 0 {
		return findings
	}
	return []diag.Finding{explain.FromServer(a.behavior, diag.Metadata, path, fault)}
}

// dropped finds the fields that the server names in before, and that after lacks.
func dropped(fields []string, before, after map[string]any) []diag.Path {
	paths := make([]diag.Path, len(fields))
	taken := map[string]bool{}
	for i, name := range fields {
		paths[i] = diag.Resolve(before, name, func(path diag.Path) bool {
			_, sent := path.In(before)
			_, kept := path.In(after)
			_, parentKept := path.Parent().In(after)
			return sent && !kept && parentKept && !taken[path.String()]
		})
		taken[paths[i].String()] = true
	}
	return paths
}

func (a *attempt) explainUnknown(fields []string) []diag.Finding {
	if len(fields) > maxFaults {
		fields = slices.Sorted(slices.Values(fields))[:maxFaults]
	}
	findings := make([]diag.Finding, len(fields))
	a.meant = map[string]bool{}
	for i, path := range dropped(fields, a.Doc.Object, a.object) {
		finding, meant := explain.Unknown(a.Doc, outline{cmp.Or(a.Version.Schema.Root, &schema.Props{}), true}, path)
		finding.Field, finding.Server = fields[i], `unknown field "`+fields[i]+`"`
		findings[i] = finding
		for ; len(meant) > 0; meant = meant.Parent() {
			a.meant[meant.String()] = true
		}
	}
	return findings
}

// An outline shows a schema to the explain package.
type outline struct {
	schema *schema.Props
	isRoot bool
}

func (o outline) isResource() bool { return o.isRoot || o.schema.XEmbeddedResource }

func (o outline) Fields() []string {
	fields := slices.AppendSeq(make([]string, 0, len(o.schema.Properties)), maps.Keys(o.schema.Properties))
	if o.isResource() {
		fields = append(fields, "apiVersion", "kind", "metadata")
	}
	slices.Sort(fields)
	return slices.Compact(fields)
}

func (o outline) Child(step diag.Step) explain.Outline {
	if !step.IsIndex && step.Key == "metadata" && o.isResource() {
		return shape.ObjectMeta
	}
	if field, isDeclared := o.schema.Properties[step.Key]; isDeclared && !step.IsIndex && isScalar(&field) {
		return scalarOutline
	}
	if child, _ := schema.Child(o.schema, step); child != nil {
		return outline{schema: child}
	}
	return nil
}

// scalarOutline spares the search for a misplaced field a copy of each schema that holds none.
var scalarOutline explain.Outline = outline{schema: &schema.Props{}}

func isScalar(s *schema.Props) bool {
	return s.Properties == nil && s.Items == nil && s.AdditionalProperties == nil && !s.XEmbeddedResource
}
