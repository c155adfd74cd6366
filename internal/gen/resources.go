package gen

import (
	"cmp"
	"go/ast"
	"maps"
	"slices"
	"strings"

	"github.com/gobuffalo/flect"
	crdmarkers "sigs.k8s.io/controller-tools/pkg/crd/markers"
	"sigs.k8s.io/controller-tools/pkg/loader"
	"sigs.k8s.io/controller-tools/pkg/markers"
	"sigs.k8s.io/controller-tools/pkg/rbac"
	"sigs.k8s.io/controller-tools/pkg/webhook"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/prose"
)

// checkResources finds misspelt resources of the project's own groups. A name
// that is close to none may be that of a kind whose package was not loaded.
func (g *generator) checkResources(written []packageMarker) {
	if len(written) == 0 {
		return
	}
	own := g.ownResources()
	for _, marker := range written {
		var groups, resources []string
		switch value := marker.value.(type) {
		case rbac.Rule:
			groups, resources = value.Groups, value.Resources
		case webhook.Config:
			groups, resources = value.Groups, value.Resources
		}
		if i := slices.IndexFunc(slices.Concat(groups, resources), func(name string) bool { return strings.HasPrefix(name, "'") }); i >= 0 {
			g.report(marker.Pos(), diag.Warningf(diag.GoQuotes, nil, "the single quotes become part of the name %s", slices.Concat(groups, resources)[i]).WithRepair("use double quotes"))
		}
		for _, resource := range resources {
			if finding, found := own.misspelling(groups, resource); found {
				finding.Path = diag.Keys(resource) // so that two in one marker stay two
				g.report(marker.Pos(), finding)
			}
		}
	}
}

// resourcesByGroup maps a group to its plural names, and each of those to its kind.
type resourcesByGroup map[string]map[string]string

var subresources = []string{"status", "scale", "finalizers"}

func (own resourcesByGroup) misspelling(groups []string, resource string) (_ diag.Finding, found bool) {
	name, subresource, _ := strings.Cut(resource, "/")
	if slices.ContainsFunc(groups, func(group string) bool { return own[group][name] != "" }) {
		meant, isClose := prose.Closest(subresource, subresources)
		return diag.Warningf(diag.UnknownResource, nil, "%s has no subresource %q", name, subresource).WithRepair("did you mean %q?", meant),
			isClose && meant != subresource
	}
	for _, group := range groups {
		if own[group] == nil {
			const maxSlips = 2
			meant, distance := prose.Nearest(group, slices.Collect(maps.Keys(own)))
			if distance <= maxSlips && own[meant][name] != "" {
				return diag.Warningf(diag.UnknownResource, nil, "%s is a resource of %s, and not of %s", name, meant, group).WithRepair("correct the group"), true
			}
			continue
		}
		meant, isClose := prose.Closest(name, slices.Collect(maps.Keys(own[group])))
		for _, plural := range slices.Sorted(maps.Keys(own[group])) {
			if strings.EqualFold(own[group][plural], name) {
				meant, isClose = plural, true
			}
		}
		// With several groups, the name may be right for one that is not the project's.
		isAllOwn := !slices.ContainsFunc(groups, func(other string) bool { return own[other] == nil })
		if isClose && isAllOwn {
			return diag.Warningf(diag.UnknownResource, nil, "the group %s has no resource %q", group, name).WithRepair("did you mean %q?", meant), true
		}
	}
	return diag.Finding{}, false
}

// ownResources reads the kinds of the user's packages from their syntax. A line
// for rbac alone often names only the controllers, and checks no types.
func (g *generator) ownResources() resourcesByGroup {
	collector := &markers.Collector{Registry: &markers.Registry{}}
	for _, definition := range crdmarkers.AllDefinitions {
		if definition.Name == "groupName" || definition.Name == "kubebuilder:resource" {
			_ = collector.Register(definition.Definition) // fails only for an unknown target
		}
	}
	own := resourcesByGroup{}
	for _, pkg := range g.ownPackages() {
		if pkg.Imports()[metaPackage] == nil {
			continue
		}
		values, _ := markers.PackageMarkers(collector, pkg) // it is for the crd generator to report a fault
		group, isAPI := values.Get("groupName").(string)
		if !isAPI {
			continue
		}
		_ = markers.EachType(collector, pkg, func(info *markers.TypeInfo) {
			if !embeds(info, "TypeMeta") || !embeds(info, "ObjectMeta") {
				return
			}
			path := ""
			for _, value := range info.Markers["kubebuilder:resource"] {
				path = cmp.Or(value.(crdmarkers.Resource).Path, path)
			}
			if own[group] == nil {
				own[group] = map[string]string{}
			}
			own[group][cmp.Or(path, strings.ToLower(flect.Pluralize(info.Name)))] = info.Name
		})
	}
	return own
}

// ownPackages returns the roots, and the user's packages that they import.
func (g *generator) ownPackages() []*loader.Package {
	found := slices.Clone(g.roots)
	for i := 0; i < len(found); i++ {
		for _, pkg := range found[i].Imports() {
			if g.own[pkg.PkgPath] && !slices.Contains(found, pkg) {
				found = append(found, pkg)
			}
		}
	}
	return found
}

func embeds(info *markers.TypeInfo, name string) bool {
	return slices.ContainsFunc(info.Fields, func(field markers.FieldInfo) bool { return isEmbedded(field, name) })
}

// isEmbedded reports whether a field embeds an imported type of that name.
func isEmbedded(field markers.FieldInfo, name string) bool {
	named, isNamed := field.RawField.Type.(*ast.SelectorExpr)
	return isNamed && field.Name == "" && named.Sel.Name == name
}
