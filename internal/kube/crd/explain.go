package crd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/prose"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/explain"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/kube/servererr"
)

// An explainer turns the server's errors on one CRD into findings.
type explainer struct {
	*Definition
	behavior *release.Behavior
	crd      *internalCRD
	schemas  []Schema
	metadata explain.Metadata
	// causes holds the causes that a finding already stands for.
	causes map[string]bool
}

func (d *Definition) explainAll(b *release.Behavior, crd *internalCRD, faults []fault) []diag.Finding {
	e := explainer{d, b, crd, d.Schemas(crd), explain.Metadata{Object: d.Doc.Object, Behavior: b}, map[string]bool{}}
	// The first fault of a cause stands for it, so put first those that name a
	// field the user wrote, and make the order repeatable.
	faults = slices.SortedStableFunc(slices.Values(faults), func(a, b fault) int {
		return cmp.Or(cmp.Compare(consequenceRank(a), consequenceRank(b)), strings.Compare(a.err.Field, b.err.Field), strings.Compare(a.err.Detail, b.err.Detail))
	})
	faults = slices.CompactFunc(faults, isRepeat)
	findings := make([]diag.Finding, len(faults))
	for i, f := range faults {
		findings[i] = e.explain(f)
		if only, isOnly := prose.OnlyClosest(findings[i].Path.Text(d.Doc.Object), servererr.SupportedValues(f.err)); isOnly {
			findings[i].Replacement = only
		}
		if node, below, found := strings.Cut(f.err.Field, "].default"); found && findings[i].Rule == diag.SchemaDefault {
			findings[i].Field = node + "].default" + explain.SchemaField(b, below)
		}
	}
	return findings
}

// isRepeat reports whether two faults say the same. Of the compiler's
// complaints about one expression, one is enough.
func isRepeat(a, b fault) bool {
	if a.err.Field != b.err.Field {
		return false
	}
	if a.Cause == servererr.RuleDoesNotCompile && b.Cause == servererr.RuleDoesNotCompile {
		return true
	}
	return a.err.Detail == b.err.Detail && prose.Value(a.err.BadValue) == prose.Value(b.err.BadValue)
}

// derivedFields are made from other fields, or must agree with them.
var derivedFields = []string{"spec.version", "spec.names.listKind", "spec.names.singular", "metadata.name"}

// consequenceRank is higher for faults that tend to follow from others.
func consequenceRank(f fault) int {
	switch {
	case f.Cause == servererr.SchemaCost:
		return 3
	case f.Cause == servererr.AmongCostliest, strings.HasPrefix(f.err.Field, "status."), slices.Contains(derivedFields, f.err.Field):
		return 2
	case f.err.Type == field.ErrorTypeNotSupported, f.Cause == servererr.TypeForListType:
		return 1
	}
	return 0
}

// fold marks f as a consequence if a finding already stands for the cause.
func (e *explainer) fold(f *diag.Finding, cause string) {
	f.Folded = f.Folded || e.causes[cause]
	e.causes[cause] = true
}

func (e *explainer) explain(cause fault) diag.Finding {
	err := cause.err
	path := e.pathOf(err.Field)
	for _, s := range e.schemas {
		if path.HasPrefix(s.Path) {
			return e.explainInSchema(s, path, cause)
		}
	}
	f := explain.FromServer(e.behavior, ruleOutsideSchemas(cause), path, err)
	if f.Rule == diag.Metadata {
		return e.metadata.Explain(new(*err))
	}
	e.advise(&f, cause)
	return f
}

var rulesByField = []struct {
	part string
	rule diag.Rule
}{
	{"api-approved", diag.CRDApproval},
	{".openAPIV3Schema", diag.SchemaMissing},
	{"spec.names", diag.CRDNames},
	{"spec.group", diag.CRDNames},
	{"spec.scope", diag.CRDNames},
	{"metadata.name$", diag.CRDNames},
	{"metadata.", diag.Metadata},
	{"additionalPrinterColumns", diag.CRDColumns},
	{"subresources", diag.CRDSubresources},
	{"selectableFields", diag.CRDSelectableFields},
	{"spec.conversion", diag.CRDConversion},
	{"preserveUnknownFields", diag.CRDPreserveUnknownFields},
	{"spec.version", diag.CRDVersions},
	{"status.storedVersions", diag.CRDVersions},
}

func ruleOutsideSchemas(f fault) diag.Rule {
	err := f.err
	if f.Cause == servererr.Immutable && strings.HasPrefix(err.Field, "spec.") {
		return diag.CRDImmutable
	}
	for _, r := range rulesByField {
		if strings.Contains(err.Field+"$", r.part) {
			return r.rule
		}
	}
	return diag.CRDInvalid
}

func (e *explainer) advise(f *diag.Finding, said fault) {
	spec, err := &e.crd.Spec, said.err
	bad, _ := err.BadValue.(string)
	switch {
	case f.Rule == diag.CRDImmutable:
		f.Message, f.Repair = f.Path.String()+" cannot change once the CRD exists", "keep the old value, or create another CRD"
		f.Related = []diag.Related{e.Old.Doc.Relate(f.Path, diag.AtValue, "the old value")}
	case f.Rule == diag.CRDApproval:
		f.Message = fmt.Sprintf("the group %s belongs to the Kubernetes project, and needs a valid api-approved.kubernetes.io annotation", spec.Group)
		f.Repair = `use a domain of your own, or set the annotation to the URL of the API review or to "unapproved, REASON"`
	case f.Rule == diag.SchemaMissing:
		f.Message = f.Path.Parent().Parent().String() + " has no schema"
		f.Repair = "add schema.openAPIV3Schema; {type: object, " + schema.PreserveUnknown + ": true} accepts anything"
	case f.Rule == diag.CRDPreserveUnknownFields:
		if said.Cause == servererr.PreservesInV1 {
			f.Message = "spec.preserveUnknownFields cannot be set to true in a v1 CRD"
		}
		e.fold(f, "preserve")
		f.Repair = "set it to false, and put " + schema.PreserveUnknown + ": true where the schema must keep unknown fields"
	case err.Field == "metadata.name":
		f.Message = "metadata.name must be the plural, a dot and the group"
		f.Repair = fmt.Sprintf("name it %q", spec.Names.Plural+"."+spec.Group)
		e.fold(f, "names")
	case said.Cause == servererr.StorageVersionCount:
		f.Message, f.Repair = "exactly one version must have storage: true", "mark the version in which objects are to be stored"
		e.fold(f, "storage")
	case said.Cause == servererr.StoredVersionRemoved:
		f.Message = fmt.Sprintf("version %s cannot be removed, because objects may still be stored in it", bad)
		f.Repair = "keep it with served: false, or migrate the objects and take it out of status.storedVersions first"
	case strings.HasPrefix(err.Field, "status."):
		f.Message = "status.storedVersions, which the server derives from spec.versions, " + servererr.Predicate(err)
		e.fold(f, "storage")
	case said.Cause == servererr.DuplicateVersionNames:
		f.Message = "two versions have the same name"
	case err.Field == "spec.version" || strings.HasSuffix(err.Field, "].name") && f.Rule == diag.CRDVersions:
		e.fold(f, f.Path.String())
	case said.Cause == servererr.JSONPathWithoutDot:
		f.Repair = fmt.Sprintf("write %q", "."+strings.TrimLeft(bad, "$."))
	case err.Field == "spec.scope" && err.Type == field.ErrorTypeRequired:
		f.Repair = "write Namespaced or Cluster"
	case err.Field == "spec.group" || strings.HasPrefix(err.Field, "spec.names."):
		// The singular and the list kind are made from the kind.
		if _, written := f.Path.In(e.Doc.Object); !written && consequenceRank(said) > 0 {
			e.fold(f, "names")
		}
		e.causes["names"] = true
	}
}

// placeOf takes apart a path in a CRD's document, if it leads into a schema.
func placeOf(path diag.Path) (schema.Place, bool) {
	root := schemaRootOf(path)
	return schema.Split(path[len(root):]), root != nil
}

func schemaRootOf(path diag.Path) diag.Path {
	i := slices.Index(path, diag.Step{Key: "openAPIV3Schema"})
	if i < 0 {
		return nil
	}
	return slices.Clip(path[:i+1])
}

// nameIn names a part of a schema by the field that it describes.
func nameIn(place schema.Place) string {
	inside := place.Node[len(place.Owner):].Join(place.Rest)
	if len(inside) == 0 {
		return "the schema of " + place.Subject
	}
	return inside.String() + " of " + place.Subject
}
