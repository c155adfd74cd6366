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
)

// An explainer turns the server's errors on one CRD into findings.
type explainer struct {
	*Definition
	crd      *internalCRD
	schemas  []Schema
	metadata explain.Metadata
	// causes holds the causes that a finding already stands for.
	causes map[string]bool
}

func (d *Definition) explainAll(b *release.Behavior, crd *internalCRD, errs field.ErrorList) []diag.Finding {
	e := explainer{d, crd, d.Schemas(crd), explain.Metadata{Object: d.Doc.Object, Behavior: b}, map[string]bool{}}
	// The first error of a cause stands for it, so put first those that name a
	// field the user wrote, and make the order repeatable.
	errs = slices.Clone(errs)
	for i, err := range errs {
		errs[i] = new(*err)
		errs[i].Detail = selfType.ReplaceAllString(err.Detail, "self")
	}
	slices.SortStableFunc(errs, func(a, b *field.Error) int {
		return cmp.Or(cmp.Compare(derivedness(a), derivedness(b)), strings.Compare(a.Field, b.Field), strings.Compare(a.Detail, b.Detail))
	})
	errs = slices.CompactFunc(errs, func(a, b *field.Error) bool {
		bothCompile := compilerError.MatchString(a.Detail) && compilerError.MatchString(b.Detail)
		return a.Field == b.Field && (bothCompile || a.Detail == b.Detail && prose.Value(a.BadValue) == prose.Value(b.BadValue))
	})
	findings := make([]diag.Finding, len(errs))
	for i, err := range errs {
		findings[i] = e.explain(err)
		if node, below, found := strings.Cut(err.Field, "].default"); found && findings[i].Rule == diag.SchemaDefault {
			findings[i].Field = node + "].default" + explain.SchemaField(b, below)
		}
	}
	return findings
}

// derivedness ranks errors that tend to follow from others.
func derivedness(err *field.Error) int {
	switch {
	case strings.Contains(err.Detail, "cost total for entire"):
		return 3
	case strings.Contains(err.Detail, "contributed to"), strings.HasPrefix(err.Field, "status."), err.Field == "spec.version",
		err.Field == "spec.names.listKind", err.Field == "spec.names.singular", err.Field == "metadata.name":
		return 2
	case err.Type == field.ErrorTypeNotSupported, strings.HasSuffix(err.Detail, "-type is specified"):
		return 1
	}
	return 0
}

// fold marks f as a consequence if a finding already stands for the cause.
func (e *explainer) fold(f *diag.Finding, cause string) {
	f.Folded = f.Folded || e.causes[cause]
	e.causes[cause] = true
}

func (e *explainer) explain(err *field.Error) diag.Finding {
	path := e.pathOf(err.Field)
	for _, s := range e.schemas {
		if path.HasPrefix(s.Path) {
			return e.explainInSchema(s, path, err)
		}
	}
	f := explain.FromServer(ruleOutsideSchemas(err), path, err)
	if f.Rule == diag.Metadata {
		return e.metadata.Explain(err)
	}
	e.advise(&f, err)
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

func ruleOutsideSchemas(err *field.Error) diag.Rule {
	if strings.Contains(err.Detail, "immutable") && strings.HasPrefix(err.Field, "spec.") {
		return diag.CRDImmutable
	}
	for _, r := range rulesByField {
		if strings.Contains(err.Field+"$", r.part) {
			return r.rule
		}
	}
	return diag.CRDInvalid
}

func (e *explainer) advise(f *diag.Finding, err *field.Error) {
	spec := &e.crd.Spec
	says := func(words string) bool { return strings.Contains(err.Detail, words) }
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
		if says("cannot set to true") {
			f.Message = "spec.preserveUnknownFields cannot be set to true in a v1 CRD"
		}
		e.fold(f, "preserve")
		f.Repair = "set it to false, and put " + schema.PreserveUnknown + ": true where the schema must keep unknown fields"
	case err.Field == "metadata.name":
		f.Message = "metadata.name must be the plural, a dot and the group"
		f.Repair = fmt.Sprintf("name it %q", spec.Names.Plural+"."+spec.Group)
		e.fold(f, "names")
	case says("exactly one version marked"):
		f.Message, f.Repair = "exactly one version must have storage: true", "mark the version in which objects are to be stored"
		e.fold(f, "storage")
	case says("previously a storage version"):
		f.Message = fmt.Sprintf("version %s cannot be removed, because objects may still be stored in it", bad)
		f.Repair = "keep it with served: false, or migrate the objects and take it out of status.storedVersions first"
	case strings.HasPrefix(err.Field, "status."):
		f.Message = "status.storedVersions, which the server derives from spec.versions, " + explain.Predicate(err)
		e.fold(f, "storage")
	case says("unique version names"):
		f.Message = "two versions have the same name"
	case err.Field == "spec.version" || strings.HasSuffix(err.Field, "].name") && f.Rule == diag.CRDVersions:
		e.fold(f, f.Path.String())
	case says("starting with ."):
		f.Repair = fmt.Sprintf("write %q", "."+strings.TrimLeft(bad, "$."))
	case err.Field == "spec.scope" && err.Type == field.ErrorTypeRequired:
		f.Repair = "write Namespaced or Cluster"
	case err.Field == "spec.group" || strings.HasPrefix(err.Field, "spec.names."):
		// The singular and the list kind are made from the kind.
		if _, written := f.Path.In(e.Doc.Object); !written && derivedness(err) > 0 {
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
