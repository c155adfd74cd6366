// Package check is the pipeline: files in, one result a document out.
//
// It reads the inputs twice. The first pass keeps only the CRDs, so that a
// resource may come before its CRD. The second judges each document and lets
// go of it.
package check

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"

	"github.com/crdsmith/crdsmith/internal/cache"
	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/load"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/builtin"
	"github.com/crdsmith/crdsmith/internal/kube/celrules"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/write"
)

// Options say what to check against, and what to report.
type Options struct {
	CRDs []*source.File // define kinds, and get no results
	Old  []*source.File // what the cluster holds, for updates
	// OnDemand lets files in CRDs stay unparsed until a run needs them, so
	// that a syntax error there is reported only then. CRDs then share their equal parts, so nothing may change one.
	OnDemand bool

	Target         release.Target // the newest release if empty
	Strictness     diag.Strictness
	Stored         bool
	WithStatus     bool
	RequireSchemas bool
	MayLackSchema  []string    // all the same: KIND, GROUP or KIND.GROUP
	Ignore         []diag.Rule // whose warnings are left out
	Workers        int         // all processors if 0
	// Review, if set, returns more warnings on a CRD. It is asked for the last release of the target.
	Review func(context.Context, release.Release, *crd.Definition) []diag.Finding

	// Kubernetes judges built-in kinds and applies policies. Without it they are checked by shape, and not applied.
	Kubernetes Kubernetes
	APIs       builtin.RuntimeConfig
	Apply      write.Apply
	// Policies are in the cluster, and get no results.
	Policies []*source.File

	// Fetched, if set, returns what counts where nothing else defines a kind.
	Fetched func() Fetched

	// AllowUnknown leaves encrypted values unchecked, and variables in all that the user did not name.
	AllowUnknown bool
	Variables    map[string]string
	// IsAuthored, if set, says whether the repository has the source of an API group.
	IsAuthored func(group string) bool
	// Previous, if set, is what an earlier commit deploys.
	Previous *Previous

	// CacheDir, if set, keeps results between runs.
	CacheDir string
}

// A Checker keeps the CRDs and old objects between runs. It is safe for
// concurrent use.
type Checker struct {
	options  Options
	given    *load.CRDs
	old      oldObjects
	policies []*source.Document
	compiler celrules.Compiler
	shared   *crd.Shared  // nil unless OnDemand
	store    *cache.Store // or nil
	// broken holds the results for what could not be read in CRDs and Old.
	broken []diag.Result
}

// New reads the CRDs and old objects. An error means that a file cannot be read.
func New(ctx context.Context, options Options) (*Checker, error) {
	if len(options.Target) == 0 {
		options.Target = release.Target{release.Newest}
	}
	if options.Workers <= 0 {
		// Workers wait for each other while one of them judges a CRD.
		options.Workers = 4 * runtime.GOMAXPROCS(0)
	}
	c := &Checker{options: options, old: oldObjects{}, store: cache.Open(options.CacheDir)}
	brokenOld, err := load.EachObject(ctx, options.Old, c.old.add)
	if err != nil {
		return nil, err
	}
	if options.OnDemand {
		c.shared = &crd.Shared{}
		c.given, err = load.CRDsOnDemand(ctx, options.CRDs, c.define, c.shared, c.store)
	} else {
		c.given, err = load.AllCRDs(ctx, options.CRDs, c.define)
	}
	if err != nil {
		return nil, err
	}
	policies, brokenPolicies, err := load.Objects(ctx, options.Policies)
	if err != nil {
		return nil, err
	}
	c.policies, c.broken = policies, slices.Concat(brokenOld, c.given.Broken, brokenPolicies)
	return c, nil
}

func (c *Checker) define(doc *source.Document) *crd.Definition {
	return &crd.Definition{Doc: doc, Strictness: c.options.Strictness, OnlyDefines: true, Compiler: &c.compiler, Shared: c.shared, Verdicts: verdicts{c.store}}
}

// Run checks the files, and hands each result to emit in the input's order.
// An error is emit's or the context's, or means that a file cannot be read.
func (c *Checker) Run(ctx context.Context, files []*source.File, emit func(*diag.Result) error) error {
	return c.RunRendered(ctx, files, Rendered{}, emit)
}

// RunRendered is Run with rendered objects, whose results come after those of the files.
func (c *Checker) RunRendered(ctx context.Context, files []*source.File, rendered Rendered, emit func(*diag.Result) error) error {
	c.pin(files)
	r, err := c.start(ctx, files, rendered.Objects...)
	if err != nil {
		return err
	}
	if err := r.admit(ctx, files, rendered.Objects); err != nil {
		return err
	}
	if err := r.emitBroken(slices.Concat(c.broken, r.refusedPolicies(ctx, r.policies)), emit); err != nil {
		return err
	}
	if c.store != nil {
		r.memory = &memory{newFacts(r), c.settingsKey()}
		defer c.store.Flush()
	}
	if err := r.judgeFiles(ctx, files, emit); err != nil {
		return err
	}
	if err := r.judgeRendered(ctx, rendered, emit); err != nil {
		return err
	}
	broken, err := r.crds.Broken(ctx)
	if err != nil {
		return err
	}
	return r.emitBroken(broken, emit)
}

func (r *run) emitBroken(broken []diag.Result, emit func(*diag.Result) error) error {
	for _, result := range broken {
		if !r.isInput[result.File] {
			if err := emit(&result); err != nil {
				return err
			}
		}
	}
	return nil
}

// judgeAll is the second pass. runFor returns the run that judges a document, or nil to leave it out.
func (r *run) judgeAll(ctx context.Context, files []*source.File, runFor func(*source.Document) *run, emit func(*source.Document, *diag.Result) error) error {
	type judged struct {
		doc    *source.Document
		result *diag.Result // nil if it is not wanted
	}
	var numbers load.Numbering
	var repeats duplicates
	return load.EachChunk(ctx, files, r.options.Workers, func(chunk *source.Chunk) (all []judged) {
		for _, doc := range r.decode(chunk) {
			j := judged{doc: doc}
			if own := runFor(doc); own != nil {
				j.result = new(own.judge(ctx, doc))
				if j.result.Update {
					j.result.OldFile = own.oldFileOf(doc)
				}
			}
			all = append(all, j)
		}
		return all
	}, func(_ *source.Chunk, all []judged) error {
		for _, j := range all {
			if number, reached := numbers.Next(j.doc); reached && j.result != nil {
				j.result.Document = number
				repeats.warn(j.doc, j.result)
				r.silence(j.doc, j.result)
				if err := emit(j.doc, j.result); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// A run is one call of Run.
type run struct {
	*Checker
	// isInput says of each file in CRDs and Old whether it has results of its own.
	isInput map[string]bool
	crds    *load.Catalogue
	// kept holds the chunks that the first pass decoded and found CRDs in.
	kept       map[source.ChunkID][]*source.Document
	definition map[*source.Document]*crd.Definition
	// derived holds the CRDs that Crossplane makes of each XRD among the inputs.
	derived map[*source.Document][]*crd.Definition
	// keptOld holds the CRDs in Old that no input replaces.
	keptOld *crd.Set
	// inputPolicies holds the policies among the inputs, and the Namespaces that have Pod Security levels.
	inputPolicies []*source.Document
	admission     write.Admission // nil if there is nothing for it
	fetched       func() fetchedCRDs

	memory *memory // nil without a cache
	// asked may be nil. askedByAdmission has the questions on the objects that admission holds, and held their keys.
	asked, askedByAdmission *questionSet
	held                    fact
	holdsSecrets            bool // as parameters, which a policy's message may quote
}

func (c *Checker) start(ctx context.Context, files []*source.File, rendered ...*source.Document) (*run, error) {
	r := &run{Checker: c, isInput: map[string]bool{}, kept: map[source.ChunkID][]*source.Document{}, definition: map[*source.Document]*crd.Definition{}}
	r.askedByAdmission = &questionSet{}
	for _, file := range slices.Concat(c.options.CRDs, c.options.Old, c.options.Policies) {
		r.isInput[file.Name] = false
	}
	for _, file := range files {
		if _, isGiven := r.isInput[file.Name]; isGiven {
			r.isInput[file.Name] = true
		}
	}
	var inputs []*crd.Definition
	// These are not the Checker's, which would grow with every run.
	compiler, shared := &celrules.Compiler{}, (*crd.Shared)(nil)
	if c.options.OnDemand {
		shared = &crd.Shared{}
	}
	define := func(doc *source.Document) *crd.Definition {
		return &crd.Definition{Doc: doc, Strictness: c.options.Strictness, Compiler: compiler, Shared: shared, Verdicts: verdicts{c.store}}
	}
	r.derived = map[*source.Document][]*crd.Definition{}
	note := func(doc *source.Document) (definesKinds bool) {
		if isPolicy(doc) || hasPodSecurity(doc) {
			r.inputPolicies = append(r.inputPolicies, doc)
		}
		if crd.Is(doc) {
			definition := define(doc)
			if old := cmp.Or(c.old.findByName(doc), r.previousOf(doc)); old != nil {
				definition.Old = &crd.Definition{Doc: old}
			}
			inputs, r.definition[doc] = append(inputs, definition), definition
			return true
		}
		derived := crd.FromXRD(doc, define)
		if derived != nil {
			inputs, r.derived[doc] = append(inputs, derived...), derived
		}
		return derived != nil
	}
	words := []string{crd.Kind, crd.XRDKind, policyWord, podSecurityPrefix}
	err := load.EachChunk(ctx, load.Mentioning(files, words...), c.options.Workers, func(chunk *source.Chunk) []*source.Document {
		if !load.MayContain(chunk, words...) {
			return nil
		}
		return shared.Decode(chunk)
	}, func(chunk *source.Chunk, docs []*source.Document) error {
		for _, doc := range docs {
			if note(doc) {
				r.kept[chunk.ID()] = docs
			}
		}
		return nil
	})
	for _, doc := range rendered {
		note(doc)
	}
	r.fetched = sync.OnceValue(func() fetchedCRDs { return r.readFetched(define) })
	r.crds, r.keptOld = load.NewCatalogue(inputs, c.given), r.keptCRDs(inputs)
	return r, err
}

func (r *run) decode(chunk *source.Chunk) []*source.Document {
	if docs, found := r.kept[chunk.ID()]; found {
		return docs
	}
	return chunk.Decode()
}
