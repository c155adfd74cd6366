package check

import (
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/crdsmith/crdsmith/internal/builtin"
	"github.com/crdsmith/crdsmith/internal/crd"
	"github.com/crdsmith/crdsmith/internal/source"
)

// minShelved is the size from which a CRD that only defines a kind is parsed
// on demand. Smaller ones cost little, and are where hands make syntax errors.
const minShelved = 16 << 10

// A shelf holds CRDs as text, by the groups that they may be in.
type shelf struct {
	all    []*shelved
	byName map[string][]*shelved
}

type shelved struct {
	file  *source.File
	names map[string]bool
	parse func() parsed
}

type parsed struct {
	definitions []*crd.Definition
	isBroken    bool
}

// shelve returns nil if the chunk has to be parsed now.
func (c *Checker) shelve(chunk *source.Chunk) *shelved {
	if len(chunk.Text) < minShelved || !chunk.MayContain(crd.Kind) {
		return nil
	}
	names := chunk.DottedNames()
	if names == nil {
		return nil
	}
	s := &shelved{file: chunk.File, names: map[string]bool{}}
	for name := range names {
		if !s.names[string(name)] {
			s.names[string(name)] = true
		}
	}
	s.parse = sync.OnceValue(func() (p parsed) {
		for _, doc := range chunk.Decode() {
			if isUnreadable(doc) {
				p.isBroken = true
			} else if crd.Is(doc) {
				p.definitions = append(p.definitions, c.define(doc))
			}
		}
		return p
	})
	return s
}

func (s *shelf) add(entry *shelved) {
	if s.byName == nil {
		s.byName = map[string][]*shelved{}
	}
	for name := range entry.names {
		s.byName[name] = append(s.byName[name], entry)
	}
	s.all, entry.names = append(s.all, entry), nil
}

// A catalogue finds the CRDs of one run.
type catalogue struct {
	inputs, given []*crd.Definition
	shelf         *shelf
	workers       int

	parsed, whole func() *crd.Set // without the shelf, and with all of it
	byGroup       sync.Map        // func() *crd.Set
	broken        sync.Map        // the *source.File of each broken chunk that was needed
}

func newCatalogue(inputs, given []*crd.Definition, shelf *shelf, workers int) *catalogue {
	c := &catalogue{inputs: inputs, given: given, shelf: shelf, workers: workers}
	c.parsed = sync.OnceValue(func() *crd.Set { return c.with(nil) })
	c.whole = sync.OnceValue(func() *crd.Set { return c.with(shelf.all) })
	return c
}

// of returns a set that holds at least the CRDs of the group.
func (c *catalogue) of(group string) *crd.Set {
	set, known := c.byGroup.Load(group)
	switch entries := c.shelf.byName[group]; {
	case known:
	case len(entries) > 0:
		set, _ = c.byGroup.LoadOrStore(group, sync.OnceValue(func() *crd.Set { return c.with(entries) }))
	case len(c.shelf.all) == 0 || source.IsDottedName(group) || len(builtin.Kinds(group)) > 0:
		return c.parsed()
	default:
		return c.whole()
	}
	return set.(func() *crd.Set)()
}

func (c *catalogue) with(entries []*shelved) *crd.Set {
	var parsing errgroup.Group
	parsing.SetLimit(c.workers)
	for _, entry := range entries {
		parsing.Go(func() error { entry.parse(); return nil })
	}
	_ = parsing.Wait()
	given := slices.Clone(c.given)
	for _, entry := range entries {
		if given = append(given, entry.parse().definitions...); entry.parse().isBroken {
			c.broken.Store(entry.file, true)
		}
	}
	return crd.NewSet(c.inputs, given)
}
