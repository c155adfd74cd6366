package crd

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/release"
)

// A Set finds CRDs by the names they claim. It does not change once made.
type Set struct {
	byClaim   map[claim][]*Definition
	byKind    map[claim][]*Definition
	kinds     map[string][]string
	conflicts sync.Map // *Conflict by *Definition
}

// A claim is a name that only one CRD in a cluster can have.
type claim struct{ group, what, name string }

// The things that a CRD claims.
const (
	claimName     = "name"
	claimKind     = "kind"
	claimResource = "resource name"
)

type placedClaim struct {
	claim
	path diag.Path
}

func (d *Definition) claims() []placedClaim {
	group, names := d.Group(), objectAt(d.Doc.Object, "spec", "names")
	at := diag.Keys("spec", string(cmp.Or(d.role, compositeRole)))
	// A name that is not written is derived from the kind.
	named := func(what, key, derived string) placedClaim {
		if name := diag.Keys(key).Text(names); name != "" || d.Kind() == "" {
			return placedClaim{claim{group, what, name}, at.Key(key)}
		}
		return placedClaim{claim{group, what, derived}, at.Key("kind")}
	}
	claims := []placedClaim{
		{claim{"", claimName, d.Doc.Name()}, diag.Keys("metadata", "name")},
		named(claimKind, "kind", ""),
		named(claimResource, "plural", ""),
		named(claimResource, "singular", strings.ToLower(d.Kind())),
		named(claimKind, "listKind", d.Kind()+"List"),
	}
	shortNames, _ := names["shortNames"].([]any)
	for i, item := range shortNames {
		name, _ := item.(string)
		claims = append(claims, placedClaim{claim{group, claimResource, name}, at.Key("shortNames").Index(i)})
	}
	return slices.DeleteFunc(claims, func(c placedClaim) bool { return c.name == "" })
}

// Claims returns the names that no other CRD of the group may have, and the
// kinds from which another would derive one of them as its list kind.
func (d *Definition) Claims() (names []string) {
	for _, c := range d.claims() {
		names = append(names, c.name)
		if kind, isList := strings.CutSuffix(c.name, "List"); isList && kind != d.Kind() {
			names = append(names, kind)
		}
	}
	return names
}

// NewSet indexes CRDs. Where two claim one kind, one of an earlier rank is
// preferred; within a rank, the order given does not matter.
func NewSet(ranks ...[]*Definition) *Set {
	s := &Set{byClaim: map[claim][]*Definition{}, byKind: map[claim][]*Definition{}, kinds: map[string][]string{}}
	for _, rank := range ranks {
		for _, d := range slices.SortedStableFunc(slices.Values(rank), byPlace) {
			for _, c := range d.claims() {
				s.byClaim[c.claim] = append(s.byClaim[c.claim], d)
			}
			kind := claim{d.Group(), claimKind, d.Kind()}
			if kind.name == "" {
				continue
			}
			if s.byKind[kind] == nil {
				s.kinds[kind.name] = append(s.kinds[kind.name], kind.group)
			}
			s.byKind[kind] = append(s.byKind[kind], d)
		}
	}
	return s
}

// byPlace puts written CRDs before those made of an XRD.
func byPlace(a, b *Definition) int {
	return cmp.Or(cmp.Compare(a.role, b.role), strings.Compare(a.Doc.Chunk.File.Name, b.Doc.Chunk.File.Name), cmp.Compare(a.Doc.Chunk.Line, b.Doc.Chunk.Line))
}

// Find returns the CRD that defines a kind on the release, or nil. It returns
// one that the release refuses only if there is no other.
func (s *Set) Find(b *release.Behavior, group, kind string) *Definition {
	candidates := s.byKind[claim{group, claimKind, kind}]
	if len(candidates) == 0 {
		return nil
	}
	accepted := slices.IndexFunc(candidates, func(d *Definition) bool { return d.Judge(b).CRD != nil })
	return candidates[max(accepted, 0)]
}

// Kinds returns the groups of each kind that the set defines.
func (s *Set) Kinds() map[string][]string { return s.kinds }

// A Conflict is a claim that two different CRDs make.
type Conflict struct {
	What  string // such as: the kind "Widget"
	Path  diag.Path
	Rival *Definition
	// RivalPath is where the rival makes the claim.
	RivalPath diag.Path
}

// Conflict returns the first of d's claims that a different CRD makes too, or nil.
func (s *Set) Conflict(d *Definition) *Conflict {
	conflict, known := s.conflicts.Load(d)
	if !known {
		conflict, _ = s.conflicts.LoadOrStore(d, s.findConflict(d))
	}
	return conflict.(*Conflict)
}

func (s *Set) findConflict(d *Definition) *Conflict {
	for _, c := range d.claims() {
		for _, rival := range s.byClaim[c.claim] {
			if rival == d || d.sameAs(rival) {
				continue
			}
			theirs := rival.claims()
			path := theirs[slices.IndexFunc(theirs, func(t placedClaim) bool { return t.claim == c.claim })].path
			return &Conflict{fmt.Sprintf("the %s %q", c.what, c.name), c.path, rival, path}
		}
	}
	return nil
}

// sameAs ignores metadata and spelt-out defaults, so that a copy exported
// from a cluster or labelled by Helm is the same CRD. So is the one that
// Crossplane has made of an XRD.
func (d *Definition) sameAs(other *Definition) bool {
	isOneDerived := (d.role == notFromXRD) != (other.role == notFromXRD)
	if isOneDerived && d.Doc.Name() == other.Doc.Name() {
		return true
	}
	if reflect.DeepEqual(d.Doc.Object["spec"], other.Doc.Object["spec"]) {
		return true
	}
	a, b := d.decode().crd, other.decode().crd
	return a != nil && b != nil && reflect.DeepEqual(a.Spec, b.Spec)
}

// Names lists the names of the CRDs, in order.
func (s *Set) Names() (names []string) {
	for c := range s.byClaim {
		if c.what == claimName {
			names = append(names, c.name)
		}
	}
	slices.Sort(names)
	return names
}

// Named returns the CRDs that have a name.
func (s *Set) Named(name string) []*Definition {
	return slices.Clone(s.byClaim[claim{"", claimName, name}])
}

// Different returns the first of each group of equal CRDs.
func Different(definitions []*Definition) (different []*Definition) {
	for _, d := range definitions {
		if !slices.ContainsFunc(different, d.sameAs) {
			different = append(different, d)
		}
	}
	return different
}
