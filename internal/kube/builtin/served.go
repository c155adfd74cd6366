package builtin

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	kubeversion "k8s.io/apimachinery/pkg/version"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/shape"
	"github.com/crdsmith/crdsmith/internal/prose"
)

// RuntimeConfig turns APIs on and off, as kube-apiserver's flag of that name does.
type RuntimeConfig map[string]bool

// Validate refuses a key that no release knows.
func (c RuntimeConfig) Validate() error {
	if len(c) == 0 {
		return nil
	}
	var known []string
	for _, versions := range versionsByKind() {
		for _, k := range versions {
			known = append(known, k.settings()...)
		}
	}
	slices.Sort(known)
	for _, key := range slices.Sorted(maps.Keys(c)) {
		if slices.Contains(known, key) {
			continue
		}
		if similar, found := prose.Closest(key, slices.Compact(known)); found {
			return fmt.Errorf("no release has the API %q; did you mean %q?", key, similar)
		}
		return fmt.Errorf("no release has the API %q; write GROUP/VERSION, GROUP/VERSION/RESOURCE, api/alpha, api/beta or api/all", key)
	}
	return nil
}

// settings returns the keys that cover a kind, the most specific first.
func (k *Kind) settings() []string {
	api := k.GroupVersion().String()
	return []string{api + "/" + k.Resource, api, "api/" + api, "api/" + k.stage(), "api/all"}
}

func (k *Kind) stage() string {
	for _, stage := range []string{"alpha", "beta"} {
		if strings.Contains(k.Version, stage) {
			return stage
		}
	}
	return "ga"
}

// Serves reports whether a cluster of the release serves the kind.
func (c RuntimeConfig) Serves(b *release.Behavior, k *Kind) bool {
	if !b.IsIn(k.Releases) {
		return false
	}
	if len(c) > 0 {
		for _, key := range k.settings() {
			if isOn, isSet := c[key]; isSet {
				return isOn
			}
		}
	}
	// The server needs flow control, so its new betas were on all the same.
	isOldBeta := k.Releases.StartsBefore(release.BetasOff) || k.Group == "flowcontrol.apiserver.k8s.io"
	return k.Resource == "" || k.stage() == "ga" || k.stage() == "beta" && isOldBeta
}

// APIs returns what a cluster serves, as GROUP/VERSION and GROUP/VERSION/KIND.
func (c RuntimeConfig) APIs(b *release.Behavior) (apis []string) {
	for _, versions := range versionsByKind() {
		for _, k := range versions {
			if k.Resource != "" && c.Serves(b, k) {
				apis = append(apis, k.GroupVersion().String(), k.GroupVersion().String()+"/"+k.Kind)
			}
		}
	}
	slices.Sort(apis)
	return slices.Compact(apis)
}

// Versions returns those in which a cluster serves a kind.
func (c RuntimeConfig) Versions(b *release.Behavior, k *Kind) (versions []string) {
	for _, other := range versionsByKind()[k.Kind] {
		if other.Group == k.Group && c.Serves(b, other) {
			versions = append(versions, other.Version)
		}
	}
	return versions
}

// Lacks reports whether a kind is built in at that apiVersion, but not served.
func (c RuntimeConfig) Lacks(b *release.Behavior, apiVersion, kind string) bool {
	k := Find(apiVersion, kind)
	return k != nil && !c.Serves(b, k)
}

func (c RuntimeConfig) notServed(b *release.Behavior, doc *source.Document, k *Kind) diag.Finding {
	finding := diag.Errorf(diag.VersionNotServed, apiVersionPath, "%s in %s ", k.Kind, k.GroupVersion())
	isSuccessor := func(other *Kind) bool {
		return other.Group == k.Group || k.Group == "extensions" || other.Group == k.movedTo()
	}
	if best := c.bestServed(b, k.Kind, isSuccessor); best != nil {
		finding = suggest(finding, doc, k, best)
	}
	switch next, isAhead := b.NextIn(k.Releases); {
	case b.IsIn(k.Releases):
		finding.Message += "is turned off"
		if RuntimeConfig(nil).Serves(b, k) {
			finding.Message += " by --runtime-config"
			break
		}
		finding.Message += " by default"
		if finding.Repair != "" {
			finding.Repair += ", or "
		}
		finding.Repair += fmt.Sprintf("if your cluster serves it, say so with --runtime-config %s=true", k.GroupVersion())
		finding.Replacement = ""
	case isAhead:
		finding.Message += "is not served before Kubernetes " + next
	default:
		finding.Message += "was removed in Kubernetes " + k.Releases.End()
		if k.Kind == "PodSecurityPolicy" && finding.Repair == "" {
			finding.Repair = "use Pod Security Admission, since no kind replaces it"
		}
	}
	return finding
}

// suggest names the version to use. It is a replacement only if the object has
// no fault of shape there that it did not have before, so that no field must move.
func suggest(finding diag.Finding, doc *source.Document, from, to *Kind) diag.Finding {
	before := from.shapeFaults(doc)
	isNew := func(path string) bool { return !slices.Contains(before, path) }
	if !slices.ContainsFunc(to.shapeFaults(doc), isNew) {
		finding.Replacement = to.GroupVersion().String()
	}
	return finding.WithRepair("use %s", to.GroupVersion())
}

// shapeFaults returns the paths at which the object does not fit the kind's Go type, if it has one.
func (k *Kind) shapeFaults(doc *source.Document) (paths []string) {
	if k == nil || k.Type == nil {
		return nil
	}
	faults := shape.Of(k.Type).Check(doc, nil, doc.Object)
	for _, path := range faults.Unknown {
		paths = append(paths, path.String())
	}
	for _, finding := range faults.Undecodable {
		paths = append(paths, finding.Path.String())
	}
	return paths
}

// Misplaced refuses a built-in kind in a version or group that cannot hold it, or returns nil.
func (c RuntimeConfig) Misplaced(b *release.Behavior, doc *source.Document) []diag.Finding {
	kind := schema.FromAPIVersionAndKind(doc.APIVersion(), doc.Kind())
	// No CRD can have a group without a dot.
	best := c.bestServed(b, kind.Kind, func(k *Kind) bool { return k.Group == kind.Group || !strings.Contains(kind.Group, ".") })
	if best == nil {
		return nil
	}
	finding := diag.Errorf(diag.VersionNotServed, apiVersionPath, "%s is not served in %s", kind.Kind, kind.GroupVersion())
	return []diag.Finding{suggest(finding, doc, nil, best)}
}

// IsOwn reports whether Kubernetes itself serves an apiVersion, so that no CRD adds kinds to it.
func (c RuntimeConfig) IsOwn(b *release.Behavior, apiVersion string) bool {
	for _, versions := range versionsByKind() {
		if slices.ContainsFunc(versions, func(k *Kind) bool { return k.GroupVersion().String() == apiVersion && c.Serves(b, k) }) {
			return true
		}
	}
	return false
}

func (c RuntimeConfig) bestServed(b *release.Behavior, kind string, fits func(*Kind) bool) *Kind {
	served := slices.DeleteFunc(slices.Clone(versionsByKind()[kind]), func(k *Kind) bool { return !fits(k) || !c.Serves(b, k) })
	if len(served) == 0 {
		return nil
	}
	return slices.MaxFunc(served, func(x, y *Kind) int {
		if x.Version == y.Version {
			return strings.Compare(y.Group, x.Group)
		}
		return kubeversion.CompareKubeAwareVersionStrings(x.Version, y.Version)
	})
}
