package check

import (
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/crdsmith/crdsmith/internal/cache"
	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/builtin"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/fastpath"
	"github.com/crdsmith/crdsmith/internal/kube/write"
)

// This file gives the keys of all that a result depends on, beside its own file.

// settings has each option that bears on a result and is no document. A test holds it to Options.
type settings struct {
	OnDemand, Stored, WithStatus, RequireSchemas, AllowUnknown bool
	Target, MayLackSchema                                      []string
	Strictness                                                 diag.Strictness
	Ignore                                                     []diag.Rule
	APIs                                                       builtin.RuntimeConfig
	Apply                                                      write.Apply
	Variables                                                  map[string]string
	Gates                                                      map[string]bool
	// These say whether the option is set.
	Kubernetes, Review, Old, Fetched, IsAuthored, Previous bool
	// Runs that compare these must not get each other's results.
	FastPaths string
	Sizes     source.Thresholds
}

func (c *Checker) settingsKey() cache.Key {
	o := &c.options
	s := settings{
		OnDemand: o.OnDemand, Stored: o.Stored, WithStatus: o.WithStatus, RequireSchemas: o.RequireSchemas, AllowUnknown: o.AllowUnknown,
		Target: o.Target.Names(), MayLackSchema: o.MayLackSchema, Strictness: o.Strictness, Ignore: o.Ignore, APIs: o.APIs, Apply: o.Apply, Variables: o.Variables,
		Review: o.Review != nil, Old: len(c.old) > 0, Fetched: o.Fetched != nil, IsAuthored: o.IsAuthored != nil, Previous: o.Previous != nil,
		FastPaths: os.Getenv(fastpath.Switch), Sizes: source.Sizes,
	}
	if o.Kubernetes != nil {
		s.Kubernetes, s.Gates = true, o.Kubernetes.Gates()
	}
	return cache.KeyOf(s)
}

// A fact is the answer to a question, as keys.
type fact struct {
	Keys []cache.Key
	// HasRendered says that the keys cover the value of some document, and not the places that wrote it.
	HasRendered bool
	// IsUnknown says that the keys do not cover the answer.
	IsUnknown bool
}

func (f *fact) add(other fact) {
	f.Keys = append(f.Keys, cache.KeyOf(other.Keys))
	f.HasRendered, f.IsUnknown = f.HasRendered || other.HasRendered, f.IsUnknown || other.IsUnknown
}

// factOf takes nil for a document that is not there.
func factOf(docs ...*source.Document) (f fact) {
	for _, doc := range docs {
		var key cache.Key
		if doc != nil {
			key, f.HasRendered = keyOfDocument(doc), f.HasRendered || doc.Rendered != nil
		}
		f.Keys = append(f.Keys, key)
	}
	return f
}

// keyOfDocument covers the text and place of a written document, and the value of a rendered one.
func keyOfDocument(doc *source.Document) cache.Key {
	type rendering struct {
		Object           map[string]any
		File             string
		Line, Document   int
		Unknown, Guessed []diag.Path
		IsLiteral        bool
		Releases         []string
		Render           *diag.Render
	}
	chunk := doc.Chunk
	d := struct {
		File                   source.Traits
		Line, Column           int
		Text                   cache.Key
		InList                 diag.Path
		APIVersion, Kind, Name string // an item may take these from its List, and a CRD from its XRD
		Findings               []diag.Finding
		Rendering              *rendering
	}{chunk.File.Traits(), chunk.Line, chunk.Column, chunk.Digest(), doc.InList(), doc.APIVersion(), doc.Kind(), doc.Name(), doc.Findings, nil}
	if r := doc.Rendered; r != nil {
		d.Rendering = &rendering{doc.Object, r.File, r.Line, r.Document, r.Unknown, r.Guessed, r.IsLiteral, r.Releases, r.Render}
	}
	return cache.KeyOf(d)
}

// facts answers the questions of one run. It is safe for concurrent use.
type facts struct {
	run *run
	// parsed has the CRDs that are no deferred file's, under each question that they bear on.
	parsed map[question][]func() fact
	known  sync.Map // func() fact by question, for those on CRDs
}

func newFacts(r *run) *facts {
	f := &facts{run: r, parsed: map[question][]func() fact{}}
	inputs, given := r.crds.Parsed()
	var old []*source.Document
	for _, doc := range r.old {
		if crd.Is(doc) && doc == r.old.findByName(doc) && !slices.Contains(old, doc) {
			old = append(old, doc)
		}
	}
	slices.SortFunc(old, func(a, b *source.Document) int { return strings.Compare(a.Name(), b.Name()) })
	for rank, docs := range [][]*source.Document{inputs, given, old} {
		for _, doc := range docs {
			own := sync.OnceValue(func() fact {
				own := factOf(doc)
				if definition := r.definition[doc]; definition != nil && definition.Old != nil {
					own.add(factOf(definition.Old.Doc))
				}
				own.Keys = append(own.Keys, cache.KeyOf(rank))
				return own
			})
			questions := []question{{Topic: crdsOfKind, Kind: (&crd.Definition{Doc: doc}).Kind()}}
			for _, group := range groupsNamedBy(doc) {
				questions = append(questions, question{Topic: crdsOfGroup, Group: group})
			}
			for _, q := range questions {
				f.parsed[q] = append(f.parsed[q], own)
			}
		}
	}
	return f
}

func (f *facts) ofAll(questions []question) (all fact) {
	for _, q := range questions {
		all.add(f.of(q))
	}
	return all
}

func (f *facts) of(q question) fact {
	r := f.run
	switch q.Topic {
	case oldByName:
		return factOf(r.old[q.key()])
	case previousByName:
		return factOf(r.options.Previous.find(q.key(), q.Scope))
	case sourceOfGroup:
		return fact{Keys: []cache.Key{cache.KeyOf(r.options.IsAuthored(q.Group))}}
	case missingCRD:
		return fact{}
	default:
		known, isKnown := f.known.Load(q)
		if !isKnown {
			known, _ = f.known.LoadOrStore(q, sync.OnceValue(func() fact { return f.onCRDs(q) }))
		}
		return known.(func() fact)()
	}
}

func (f *facts) onCRDs(q question) (all fact) {
	if q.Topic == fetchedOfKind {
		candidates := f.run.fetched().byKind[[2]string{q.Group, q.Kind}]
		for _, definition := range candidates {
			all.add(factOf(definition.Doc))
		}
		// Which of several counts depends on the roots that lead to the object.
		all.IsUnknown = len(candidates) > 1
		return all
	}
	for _, own := range f.parsed[q] {
		all.add(own())
	}
	unparsed, areKnown := f.run.crds.Unparsed(q.Group + q.Kind)
	all.Keys, all.IsUnknown = []cache.Key{cache.KeyOf([][]cache.Key{all.Keys, unparsed})}, !areKnown
	return all
}
