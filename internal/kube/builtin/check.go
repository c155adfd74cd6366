package builtin

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	kubeversion "k8s.io/apimachinery/pkg/version"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/explain"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/shape"
)

var apiVersionPath, metadataPath = diag.Keys("apiVersion"), diag.Keys("metadata")

// Check returns the faults of an object, and whether its kind is a built-in
// one that could be checked.
func Check(b *release.Behavior, doc *source.Document, strictness diag.Strictness) (findings []diag.Finding, checked bool) {
	kind := schema.FromAPIVersionAndKind(doc.APIVersion(), doc.Kind())
	versions := versionsByKind()[kind.Kind]
	i := slices.IndexFunc(versions, func(v version) bool { return v.GroupVersionKind == kind })
	switch {
	case i < 0:
		return unknownVersion(b, doc, kind, versions)
	case !versions[i].isServed(b):
		return []diag.Finding{notServed(b, doc, versions[i], versions)}, true
	case versions[i].goType == nil:
		return shape.ObjectMeta.Check(doc, metadataPath, doc.Object["metadata"]).Undecodable, true
	}
	outline := shape.Of(versions[i].goType)
	faults := outline.Check(doc, nil, doc.Object)
	for _, path := range faults.Unknown {
		unknown, _ := explain.Unknown(doc, outline, path)
		findings = append(findings, unknown)
	}
	if findings != nil {
		findings = strictness.Apply(findings, b.Has(release.FieldValidation))
	}
	findings = append(findings, faults.Undecodable...)
	// Reviews are questions, and are not stored.
	isStored := !strings.HasSuffix(kind.Kind, "Review") && kind.Kind != "TokenRequest"
	hasName := doc.Name() != "" || metadataPath.Key("generateName").Text(doc.Object) != ""
	if findings == nil && isStored && !hasName {
		findings = []diag.Finding{diag.Errorf(diag.Metadata, metadataPath.Key("name"), "metadata.name or metadata.generateName is required")}
	}
	return findings, true
}

func (v version) isServed(b *release.Behavior) bool {
	return (v.introduced == 0 || b.Reached(v.introduced)) && (v.removed == 0 || !b.Reached(v.removed))
}

func notServed(b *release.Behavior, doc *source.Document, v version, versions []version) diag.Finding {
	finding := diag.Errorf(diag.VersionNotServed, apiVersionPath, "%s in %s is not served before Kubernetes 1.%d", v.Kind, v.GroupVersion(), v.introduced)
	if b.Reached(v.introduced) {
		finding = diag.Errorf(diag.VersionNotServed, apiVersionPath, "%s in %s was removed in Kubernetes 1.%d", v.Kind, v.GroupVersion(), v.removed)
		if v.Kind == "PodSecurityPolicy" {
			finding.Repair = "use Pod Security Admission, since no kind replaces it"
		}
	}
	isSuccessor := func(other version) bool {
		return other.Group == v.Group || v.Group == "extensions" || other.Group == v.movedTo
	}
	if best, found := bestServed(b, versions, isSuccessor); found {
		return suggest(finding, doc, v, best)
	}
	return finding
}

// suggest names the version to use. It is a replacement only if the object has
// no fault of shape there that it did not have before, so that no field must move.
func suggest(finding diag.Finding, doc *source.Document, from, to version) diag.Finding {
	before := from.shapeFaults(doc)
	isNew := func(path string) bool { return !slices.Contains(before, path) }
	if !slices.ContainsFunc(to.shapeFaults(doc), isNew) {
		finding.Replacement = to.GroupVersion().String()
	}
	return finding.WithRepair("use %s", to.GroupVersion())
}

// shapeFaults returns the paths at which the object does not fit the version's Go type, if it has one.
func (v version) shapeFaults(doc *source.Document) (paths []string) {
	if v.goType == nil {
		return nil
	}
	faults := shape.Of(v.goType).Check(doc, nil, doc.Object)
	for _, path := range faults.Unknown {
		paths = append(paths, path.String())
	}
	for _, finding := range faults.Undecodable {
		paths = append(paths, finding.Path.String())
	}
	return paths
}

// Lacks reports whether a kind is built in at that apiVersion, but not served by the release.
func Lacks(b *release.Behavior, apiVersion, kind string) bool {
	wanted := schema.FromAPIVersionAndKind(apiVersion, kind)
	return slices.ContainsFunc(versionsByKind()[kind], func(v version) bool { return v.GroupVersionKind == wanted && !v.isServed(b) })
}

// unknownVersion refuses a known kind in a version or group that cannot hold
// it. No CRD can have a group without a dot.
func unknownVersion(b *release.Behavior, doc *source.Document, kind schema.GroupVersionKind, versions []version) ([]diag.Finding, bool) {
	best, found := bestServed(b, versions, func(v version) bool { return v.Group == kind.Group || !strings.Contains(kind.Group, ".") })
	// An alpha version may have been dropped from k8s.io/api without a trace.
	if !found || strings.Contains(kind.Version, "alpha") {
		return nil, false
	}
	finding := diag.Errorf(diag.VersionNotServed, apiVersionPath, "%s is not served in %s", kind.Kind, kind.GroupVersion())
	return []diag.Finding{suggest(finding, doc, version{}, best)}, true
}

func bestServed(b *release.Behavior, versions []version, fits func(version) bool) (version, bool) {
	served := slices.DeleteFunc(slices.Clone(versions), func(v version) bool { return !fits(v) || !v.isServed(b) })
	if len(served) == 0 {
		return version{}, false
	}
	return slices.MaxFunc(served, func(x, y version) int {
		if x.Version == y.Version {
			return strings.Compare(y.Group, x.Group)
		}
		return kubeversion.CompareKubeAwareVersionStrings(x.Version, y.Version)
	}), true
}
