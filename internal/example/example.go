// Package example makes up objects that a version of a CRD accepts.
//
// A builder follows the schema and notes each choice that it had: a branch of
// oneOf, a value of an enum, a field that a rule names. While the server's
// write path refuses the object, the choices near the fault are tried in turn.
package example

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/crd"
	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/release"
	"github.com/crdsmith/crdsmith/internal/resource"
	"github.com/crdsmith/crdsmith/internal/source"
)

// maxDrafts ends the search, since some schemas accept nothing.
const maxDrafts = 200

// Minimal returns a small object of the version, the same one each time, and
// whether the newest release would create it. If not, the object is the
// nearest that was found.
func Minimal(v *crd.Version) (object map[string]any, accepted bool) {
	s := search{version: v, seen: map[string]bool{}}
	best := s.draft(picks{})
	for current := best; current != nil && len(best.faults) > 0; {
		if current = s.improve(current); current != nil && len(current.faults) < len(best.faults) {
			best = current
		}
	}
	return best.object, len(best.faults) == 0
}

// A draft is an object, with how it was made and what is wrong with it.
type draft struct {
	object  map[string]any
	picks   picks
	choices []choice
	faults  []fault
}

type fault struct {
	path diag.Path
	text string
}

func (d *draft) has(f fault) bool {
	return slices.ContainsFunc(d.faults, func(other fault) bool { return other.text == f.text })
}

func (d *draft) verdict() string {
	var text strings.Builder
	for _, f := range d.faults {
		text.WriteString(f.text + "\n")
	}
	return text.String()
}

type search struct {
	version *crd.Version
	drafts  int
	seen    map[string]bool // verdicts that the search has gone on from
}

func (s *search) draft(p picks) *draft {
	s.drafts++
	b := builder{picks: p, room: maxSize}
	d := &draft{object: b.root(s.version), picks: p}
	d.choices = b.choices
	outcome := resource.Write(context.Background(), release.Newest.Behavior(), resource.Request{
		Version: s.version, Doc: source.FromObject("example", d.object), Strictness: diag.Strict,
	})
	for _, finding := range outcome.Findings {
		if finding.Severity == diag.Error {
			d.faults = append(d.faults, fault{finding.Path, finding.Path.String() + ": " + finding.Message})
		}
	}
	// The server reports in the order of Go's maps.
	slices.SortFunc(d.faults, func(a, b fault) int { return strings.Compare(a.text, b.text) })
	return d
}

// improve changes one choice, or returns nil if none helps. It settles for
// trading one fault for others, because a repair often uncovers the next rule.
func (s *search) improve(d *draft) (traded *draft) {
	s.seen[d.verdict()] = true
	for _, c := range d.choices {
		near := slices.IndexFunc(d.faults, func(f fault) bool { return c.path.HasPrefix(f.path.Parent()) || f.path.HasPrefix(c.path) })
		for option := 0; near >= 0 && option < c.options && s.drafts < maxDrafts; option++ {
			if option == d.picks[c.key] {
				continue
			}
			changed := maps.Clone(d.picks)
			changed[c.key] = option
			next := s.draft(changed)
			if s.seen[next.verdict()] {
				continue
			}
			if len(next.faults) < len(d.faults) {
				return next
			}
			if traded == nil && slices.ContainsFunc(d.faults, func(f fault) bool { return !next.has(f) }) {
				traded = next
			}
		}
	}
	return traded
}
