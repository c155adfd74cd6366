package load

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
)

// A Catalogue finds the CRDs of one run, and parses deferred ones as needed.
// It is safe for concurrent use.
type Catalogue struct {
	inputs []*crd.Definition
	given  *CRDs
	index  *Index // of further inputs, or nil

	inputsByGroup, givenByGroup func() map[string][]*crd.Definition

	parsedSet func() *crd.Set
	sets      sync.Map // func() *crd.Set by lookup
	broken    sync.Map // each *deferredFile with a part that was needed and cannot be read
	missing   sync.Map // each group and kind of a resource without a CRD
}

// A lookup is for the CRDs of a group that define a kind, have a name, or may clash with another. "" is any.
type lookup struct {
	group, kind string
	name        string
	rivalsOf    *crd.Definition
}

func (l lookup) mayBeIn(mayHold func(word string) bool) bool {
	// An XRD has the group and the plural, and not always the name of a CRD that is made of it.
	plural, group, _ := strings.Cut(l.name, ".")
	if !mayHold(l.group) || !mayHold(l.kind) || !mayHold(plural) || !mayHold(group) {
		return false
	}
	return l.rivalsOf == nil || slices.ContainsFunc(l.rivalsOf.Claims(), mayHold)
}

// NewCatalogue returns the catalogue of a run whose inputs hold CRDs of their own.
func NewCatalogue(inputs []*crd.Definition, given *CRDs) *Catalogue {
	c := &Catalogue{inputs: inputs, given: given}
	c.parsedSet = sync.OnceValue(func() *crd.Set { return crd.NewSet(inputs, given.parsed) })
	c.inputsByGroup = sync.OnceValue(func() map[string][]*crd.Definition { return byGroup(inputs) })
	c.givenByGroup = sync.OnceValue(func() map[string][]*crd.Definition { return byGroup(given.parsed) })
	return c
}

// With adds the CRDs of an Index to the inputs. Call it before any lookup.
func (c *Catalogue) With(index *Index) *Catalogue {
	c.index = index
	return c
}

// IsIndexed reports whether a CRD is written in a file of the Index.
func (c *Catalogue) IsIndexed(d *crd.Definition) bool { return c.index != nil && c.index.holds(d) }

// Holding returns a set with at least the CRDs of the kind or, if that is "", of the group.
func (c *Catalogue) Holding(group, kind string) *crd.Set {
	if group == "" { // which no CRD can have
		return c.parsedSet()
	}
	return c.set(lookup{group: group, kind: kind})
}

// GroupsOf returns the groups in which a CRD defines the kind.
func (c *Catalogue) GroupsOf(kind string) []string { return c.set(lookup{kind: kind}).Kinds()[kind] }

// Names parses all CRDs, and lists their names in order.
func (c *Catalogue) Names() []string { return c.set(lookup{}).Names() }

// Named returns the CRDs that have a name, such as widgets.example.com.
func (c *Catalogue) Named(name string) []*crd.Definition {
	found := c.set(lookup{name: name}).Named(name)
	if found == nil {
		c.missing.Store(name, true)
	}
	return found
}

// Conflict returns what keeps a CRD from being served beside the others, or nil.
func (c *Catalogue) Conflict(d *crd.Definition) *crd.Conflict {
	return c.set(lookup{group: d.Group(), rivalsOf: d}).Conflict(d)
}

// NoteMissing records that a resource found no CRD, so that Broken looks for a damaged one.
func (c *Catalogue) NoteMissing(group, kind string) {
	if group != "" {
		c.missing.Store(group, true)
		c.missing.Store(kind, true)
	}
}

func (c *Catalogue) set(key lookup) *crd.Set {
	if len(c.given.deferred) == 0 && c.index == nil {
		return c.parsedSet()
	}
	set, known := c.sets.Load(key)
	if !known {
		set, _ = c.sets.LoadOrStore(key, sync.OnceValue(func() *crd.Set { return c.collect(key) }))
	}
	return set.(func() *crd.Set)()
}

func (c *Catalogue) collect(l lookup) *crd.Set {
	var parts []part
	var owners []*deferredFile
	for _, file := range c.given.deferred {
		if !l.mayBeIn(file.words.mayHold) {
			continue
		}
		all := file.parts()
		for _, p := range all {
			if len(all) == 1 || l.mayBeIn(p.words().mayHold) {
				parts = append(parts, p)
				owners = append(owners, file)
			}
		}
	}
	inputs := c.inputs
	if c.index != nil {
		inputs = slices.Concat(c.index.find(l), inputs)
	}
	if len(parts) == 0 && len(inputs) == len(c.inputs) {
		return c.parsedSet()
	}
	if len(parts) == 0 {
		return crd.NewSet(inputs, c.given.parsed)
	}
	found := make([][]*crd.Definition, len(parts))
	inParallel(len(parts), func() func(int) {
		return func(i int) { found[i] = c.parse(owners[i], parts[i]) }
	})
	if l.group == "" {
		return crd.NewSet(inputs, slices.Concat(c.given.parsed, slices.Concat(found...)))
	}
	indexed := byGroup(inputs[:len(inputs)-len(c.inputs)])
	return crd.NewSet(slices.Concat(indexed[l.group], c.inputsByGroup()[l.group]), slices.Concat(c.givenByGroup()[l.group], slices.Concat(found...)))
}

func (c *Catalogue) parse(file *deferredFile, p part) []*crd.Definition {
	definitions, isBroken := p.parse()
	if isBroken {
		c.broken.Store(file, true)
	}
	return definitions
}

func byGroup(definitions []*crd.Definition) map[string][]*crd.Definition {
	groups := map[string][]*crd.Definition{}
	for _, d := range definitions {
		groups[d.Group()] = append(groups[d.Group()], d)
	}
	return groups
}

// Broken returns results for the deferred files in which something that the
// run may have needed cannot be read. Call it after the last lookup.
func (c *Catalogue) Broken(ctx context.Context) ([]diag.Result, error) {
	c.parseMentionsOfMissing()
	var files []*source.File
	for _, deferred := range c.given.deferred {
		if _, isBroken := c.broken.Load(deferred); isBroken {
			files = append(files, deferred.file)
		}
	}
	return EachObject(ctx, files, func(*source.Document) {})
}

// parseMentionsOfMissing searches the text itself, because a syntax error can
// keep a group or kind from counting as a word.
func (c *Catalogue) parseMentionsOfMissing() {
	var names []string
	for name := range c.missing.Range {
		names = append(names, name.(string))
	}
	if len(names) == 0 {
		return
	}
	inParallel(len(c.given.deferred), func() func(int) {
		return func(i int) {
			file := c.given.deferred[i]
			for _, p := range file.parts() {
				if p.chunk.EndsSplitting() || MayContain(p.chunk, names...) {
					c.parse(file, p)
				}
			}
		}
	})
}
