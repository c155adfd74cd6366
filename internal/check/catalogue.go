package check

import (
	"slices"
	"sync"

	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
)

// A catalogue finds the CRDs of one run, and parses shelved ones as needed.
type catalogue struct {
	inputs, given []*crd.Definition
	shelf         []*shelved

	unshelved func() *crd.Set
	sets      sync.Map // func() *crd.Set by lookup
	broken    sync.Map // each *shelved with a part that was needed and cannot be read
}

// A lookup is for the CRDs of a group that define a kind, or that may clash with another. "" is any.
type lookup struct {
	group, kind string
	rivalsOf    *crd.Definition
}

func (l lookup) mayBeIn(words source.Words) bool {
	return words.MayHold(l.group) && words.MayHold(l.kind) && (l.rivalsOf == nil || slices.ContainsFunc(l.rivalsOf.Claims(), words.MayHold))
}

func newCatalogue(inputs, given []*crd.Definition, shelf []*shelved) *catalogue {
	c := &catalogue{inputs: inputs, given: given, shelf: shelf}
	c.unshelved = sync.OnceValue(func() *crd.Set { return crd.NewSet(inputs, given) })
	return c
}

// holding returns a set with at least the CRDs of the kind or, if that is "", of the group.
func (c *catalogue) holding(group, kind string) *crd.Set {
	if group == "" { // which no CRD can have
		return c.unshelved()
	}
	return c.set(lookup{group: group, kind: kind})
}

func (c *catalogue) groupsOf(kind string) []string { return c.set(lookup{kind: kind}).Kinds()[kind] }

func (c *catalogue) conflict(d *crd.Definition) *crd.Conflict {
	return c.set(lookup{group: d.Group(), rivalsOf: d}).Conflict(d)
}

func (c *catalogue) set(key lookup) *crd.Set {
	if len(c.shelf) == 0 {
		return c.unshelved()
	}
	set, known := c.sets.Load(key)
	if !known {
		set, _ = c.sets.LoadOrStore(key, sync.OnceValue(func() *crd.Set { return c.collect(key) }))
	}
	return set.(func() *crd.Set)()
}

func (c *catalogue) collect(l lookup) *crd.Set {
	var parts []part
	var owners []*shelved
	for _, entry := range c.shelf {
		if !l.mayBeIn(entry.words) {
			continue
		}
		for _, p := range entry.parts() {
			if l.mayBeIn(p.words) {
				parts, owners = append(parts, p), append(owners, entry)
			}
		}
	}
	if len(parts) == 0 {
		return c.unshelved()
	}
	found := make([][]*crd.Definition, len(parts))
	inParallel(len(parts), func() func(int) {
		return func(i int) {
			var isBroken bool
			if found[i], isBroken = parts[i].parse(); isBroken {
				c.broken.Store(owners[i], true)
			}
		}
	})
	return crd.NewSet(inGroup(c.inputs, l.group), slices.Concat(inGroup(c.given, l.group), slices.Concat(found...)))
}

// inGroup returns the CRDs of a group, or all for "".
func inGroup(definitions []*crd.Definition, group string) []*crd.Definition {
	return slices.DeleteFunc(slices.Clone(definitions), func(d *crd.Definition) bool { return group != "" && d.Group() != group })
}

// brokenFiles returns the shelved files in which something that was needed cannot be read.
func (c *catalogue) brokenFiles() (files []*source.File) {
	for _, entry := range c.shelf {
		if _, isBroken := c.broken.Load(entry); isBroken {
			files = append(files, entry.file)
		}
	}
	return files
}
