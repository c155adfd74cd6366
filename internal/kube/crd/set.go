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
	object, group := d.Doc.Object, d.Group()
	claims := []placedClaim{
		{claim{"", claimName, d.Doc.Name()}, diag.Keys("metadata", "name")},
		{claim{group, claimKind, d.Kind()}, kindPath},
	}
	resourceNames := []diag.Path{namesPath.Key("plural"), namesPath.Key("singular")}
	shortNames, _ := namesPath.Key("shortNames").In(object)
	list, _ := shortNames.([]any)
	for i := range list {
		resourceNames = append(resourceNames, namesPath.Key("shortNames").Index(i))
	}
	for _, path := range resourceNames {
		claims = append(claims, placedClaim{claim{group, claimResource, path.Text(object)}, path})
	}
	return slices.DeleteFunc(claims, func(c placedClaim) bool { return c.name == "" })
}

// Claims returns the names that no other CRD of the group may have.
func (d *Definition) Claims() (names []string) {
	for _, c := range d.claims() {
		names = append(names, c.name)
	}
	return names
}

// NewSet indexes CRDs. Where two claim one kind, one of an earlier rank is
// preferred; within a rank, the order given does not matter.
func NewSet(ranks ...[]*Definition) *Set {
	s := &Set{byClaim: map[claim][]*Definition{}, kinds: map[string][]string{}}
	for _, rank := range ranks {
		for _, d := range slices.SortedStableFunc(slices.Values(rank), byPlace) {
			for _, c := range d.claims() {
				if c.what == claimKind && s.byClaim[c.claim] == nil {
					s.kinds[c.name] = append(s.kinds[c.name], c.group)
				}
				s.byClaim[c.claim] = append(s.byClaim[c.claim], d)
			}
		}
	}
	return s
}

func byPlace(a, b *Definition) int {
	return cmp.Or(strings.Compare(a.Doc.Chunk.File.Name, b.Doc.Chunk.File.Name), cmp.Compare(a.Doc.Chunk.Line, b.Doc.Chunk.Line))
}

// Find returns the CRD that defines a kind on the release, or nil. It returns
// one that the release refuses only if there is no other.
func (s *Set) Find(b *release.Behavior, group, kind string) *Definition {
	candidates := s.byClaim[claim{group, claimKind, kind}]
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
// from a cluster or labelled by Helm is the same CRD.
func (d *Definition) sameAs(other *Definition) bool {
	if reflect.DeepEqual(d.Doc.Object["spec"], other.Doc.Object["spec"]) {
		return true
	}
	a, b := d.decode().crd, other.decode().crd
	return a != nil && b != nil && reflect.DeepEqual(a.Spec, b.Spec)
}
