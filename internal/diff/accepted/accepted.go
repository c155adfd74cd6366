// Package accepted keeps the file of breaking and undecided changes that were reviewed.
//
// It reads the file (read.go), finds the entry of each change (accepted.go)
// and adds entries for the changes that have none (write.go).
package accepted

import (
	"fmt"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

// formatVersion is that of the files which this package reads and writes.
const formatVersion = 1

// A File lists reviewed changes.
type File struct {
	name    string
	whole   *source.Whole
	doc     *source.Document // nil if the file has only comments
	entries []*entry
}

// An entry is one change, at one or more places.
type entry struct {
	review diag.Review
	change change
	places []listedPlace
}

type change struct{ rule, from, to string }

type place struct{ crd, version, field string }

type listedPlace struct {
	place
	at diag.Position
}

// A key is all that identifies a change. Lines, messages and witnesses are left out, since they shift.
type key struct {
	change
	place
}

func keyOf(c *diag.Change) key {
	return key{change{c.Rule, c.From, c.To}, place{c.CRD, c.Version, c.Field}}
}

func (p place) String() string {
	subject := strings.TrimSpace(p.crd + " " + p.version)
	if p.field == "" {
		return subject
	}
	return p.field + " in " + subject
}

// hidesOthers reports whether a rule says that nothing was compared, so that accepting it would let any break pass.
func hidesOthers(rule string) bool { return rule == diag.CRDRefused || rule == diag.NotCompared }

func needsReview(c *diag.Change) bool { return c.Impact != diag.Compatible && !hidesOthers(c.Rule) }

// reviews returns the entry for each change. Of several, one with a reason counts.
func (f *File) reviews() map[key]*diag.Review {
	reviews := map[key]*diag.Review{}
	for _, e := range f.entries {
		for _, listed := range e.places {
			k := key{e.change, listed.place}
			if reviews[k] == nil || reviews[k].Reason == "" {
				reviews[k] = &e.review
			}
		}
	}
	return reviews
}

// Apply gives each change its review, and lists the stale entries.
func (f *File) Apply(c *diag.Comparison) {
	c.IsReviewed = true
	reviews := f.reviews()
	needed, skippedCRDs := map[key]bool{}, map[string]bool{}
	for i := range c.Changes {
		found := &c.Changes[i]
		switch {
		case needsReview(found):
			found.Review = reviews[keyOf(found)]
			needed[keyOf(found)] = true
		case found.Impact != diag.Compatible:
			skippedCRDs[found.CRD] = true
		}
	}
	for _, e := range f.entries {
		stale := slices.DeleteFunc(slices.Clone(e.places), func(p listedPlace) bool {
			return needed[key{e.change, p.place}] || skippedCRDs[p.crd]
		})
		if len(stale) == len(e.places) {
			c.Stale = append(c.Stale, f.stale(e, e.review.Position, "this entry for %s matches no breaking or undecided change", e.change.rule))
			continue
		}
		for _, p := range stale {
			c.Stale = append(c.Stale, f.stale(e, p.at, "this entry for %s matches no breaking or undecided change of %s", e.change.rule, p.place))
		}
	}
}

func (f *File) stale(e *entry, at diag.Position, format string, args ...any) diag.StaleReview {
	return diag.StaleReview{File: f.name, Position: at, Rule: e.change.rule, Message: fmt.Sprintf(format, args...)}
}
