package check

import (
	"maps"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/prose"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/builtin"
	"github.com/crdsmith/crdsmith/internal/kube/release"
)

// miscasedKind refuses a kind that differs from a known one only in case:
// kubectl finds the resource all the same, and the server then refuses it.
func (r *run) miscasedKind(doc *source.Document) []diag.Finding {
	group, _ := doc.GroupVersion()
	groupsByKind := r.holding(group, "").Kinds()
	for _, kind := range slices.Sorted(maps.Keys(groupsByKind)) {
		if strings.EqualFold(kind, doc.Kind()) && slices.Contains(groupsByKind[kind], group) {
			finding := diag.Errorf(diag.NoSchema, kindPath, "kind is %q, but must be %q", doc.Kind(), kind)
			finding.Replacement = kind
			return []diag.Finding{finding}
		}
	}
	return nil
}

func (r *run) noSchema(b *release.Behavior, doc *source.Document) diag.Finding {
	finding := diag.Warningf(diag.NoSchema, kindPath, "no CRD defines %s in %s, so it was not checked", doc.Kind(), doc.APIVersion())
	if r.options.RequireSchemas && !mayLackSchema(doc, r.options.MayLackSchema) {
		finding = diag.Errorf(diag.NoSchema, kindPath, "no CRD defines %s in %s", doc.Kind(), doc.APIVersion())
	}
	group, _ := doc.GroupVersion()
	siblings := builtin.Kinds(group)
	for kind, groups := range r.holding(group, "").Kinds() {
		if slices.Contains(groups, group) {
			siblings = append(siblings, kind)
		}
	}
	slices.Sort(siblings)
	similar, found := prose.Closest(doc.Kind(), siblings)
	isMisspelt := found && similar != doc.Kind()
	// No CRD can have a group without a dot.
	isOwn := r.options.APIs.IsOwn(b, doc.APIVersion()) || isMisspelt && !strings.Contains(group, ".")
	if isOwn {
		finding = diag.Errorf(diag.NoSchema, kindPath, "Kubernetes has no kind %s in %s", doc.Kind(), doc.APIVersion())
	}
	if isMisspelt {
		return finding.WithRepair("did you mean %q?", similar)
	}
	if groups := r.groupsOf(doc.Kind()); len(groups) > 0 {
		return finding.WithRepair("a %s is defined in the group %s; name any other CRD with --crds", doc.Kind(), prose.List(slices.Sorted(slices.Values(groups)), "and"))
	}
	if isOwn {
		return finding.WithRepair("check the kind and the apiVersion")
	}
	finding.CountedByKind = finding.Severity == diag.Warning
	return finding.WithRepair("name its CRD with --crds")
}

func mayLackSchema(doc *source.Document, exceptions []string) bool {
	group, _ := doc.GroupVersion()
	return slices.ContainsFunc(exceptions, func(name string) bool {
		return strings.EqualFold(name, doc.Kind()) || name == group || strings.EqualFold(name, doc.Kind()+"."+group)
	})
}
