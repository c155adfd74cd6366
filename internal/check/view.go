package check

import (
	"context"
	"maps"
	"slices"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/load"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/builtin"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
)

// A View is a run that judges only the files it is asked for, and gives each the
// results of a whole run. It takes over the parsed CRDs of the View before it.
//
// Judge and Dependents are for one goroutine. The other methods are for any.
type View struct {
	run      *run
	index    *load.Index
	rendered Rendered
	// definitions has the CRDs among the rendered objects.
	definitions map[*source.Document][]*crd.Definition

	isJudged     map[string]bool
	isRootJudged map[*diag.Render]bool
}

// View starts a run on the files as a snapshot has them. previous may be nil.
func (c *Checker) View(ctx context.Context, previous *View, files []*source.File, rendered Rendered, snapshot *source.Snapshot) (*View, error) {
	if previous == nil {
		previous = &View{}
	}
	r, err := c.start(ctx, nil)
	if err != nil {
		return nil, err
	}
	v := &View{
		run: r, index: previous.index.Next(files, snapshot, policyWord, podSecurityPrefix), rendered: rendered,
		definitions: map[*source.Document][]*crd.Definition{}, isJudged: map[string]bool{}, isRootJudged: map[*diag.Render]bool{},
	}
	var inputs []*crd.Definition
	for _, doc := range rendered.Objects {
		definitions := previous.definitions[doc]
		if definitions == nil {
			definitions = load.DefinedBy(doc, load.DefineApart())
		}
		if definitions != nil {
			v.definitions[doc], inputs = definitions, append(inputs, definitions...)
		}
	}
	r.adopt(v.definitions)
	r.crds = load.NewCatalogue(inputs, c.given).With(v.index)

	isForAdmission := func(doc *source.Document) bool { return isPolicy(doc) || hasPodSecurity(doc) }
	for _, doc := range slices.Concat(v.index.Objects(nil, isForAdmission), rendered.Objects) {
		if isForAdmission(doc) {
			r.inputPolicies = append(r.inputPolicies, doc)
		}
	}
	if kinds, isWanted := r.heldKinds(); kinds != nil {
		err = r.admit(ctx, nil, slices.Concat(v.index.Objects(kinds, isWanted), rendered.Objects))
	}
	return v, err
}

// adopt notes what some inputs define.
func (r *run) adopt(definitions map[*source.Document][]*crd.Definition) {
	for doc, defined := range definitions {
		if crd.Is(doc) {
			r.definition[doc] = defined[0]
		} else {
			r.derived[doc] = defined
		}
	}
}

// Judge returns the results of some files, and of the roots that they may feed. It returns none twice.
func (v *View) Judge(ctx context.Context, names []string) (results []diag.Result, err error) {
	// Other goroutines look up schemas meanwhile.
	r := *v.run
	r.definition, r.derived = maps.Clone(r.definition), maps.Clone(r.derived)
	r.kept = map[source.ChunkID][]*source.Document{}
	var files []*source.File
	for _, name := range names {
		if v.isJudged[name] {
			continue
		}
		v.isJudged[name] = true
		file, definers := v.index.File(name)
		if file != nil {
			files = append(files, file)
		}
		if definers != nil {
			maps.Copy(r.kept, definers.Chunks)
			r.adopt(definers.Definitions)
		}
	}
	err = r.judgeAll(ctx, files, func(*source.Document) *run { return &r }, func(_ *source.Document, result *diag.Result) error {
		results = append(results, *result)
		return nil
	})
	if err != nil {
		return nil, err
	}
	err = r.judgeRendered(ctx, v.take(names), func(result *diag.Result) error {
		results = append(results, *result)
		return nil
	})
	if err != nil {
		return nil, err
	}
	broken, err := r.crds.Broken(ctx)
	for _, result := range slices.Concat(r.broken, broken, r.refusedPolicies(ctx, r.policies)) {
		if file, _ := v.index.File(result.File); file == nil && slices.Contains(names, result.File) {
			results = append(results, result)
		}
	}
	return results, err
}

// take returns what came of the roots that some files may feed, and that no earlier call has returned.
func (v *View) take(names []string) Rendered {
	isFed := v.rootsOf(names)
	for _, result := range v.rendered.Results {
		isFed[result.Render] = isFed[result.Render] || slices.Contains(names, result.File)
	}
	// What Flux or Argo CD deploys can have values from any file.
	isLeft := func(root *diag.Render) bool { return v.isRootJudged[root] || !isFed[root] && root.By == "" }
	taken := Rendered{
		Objects: slices.DeleteFunc(slices.Clone(v.rendered.Objects), func(doc *source.Document) bool { return isLeft(doc.Rendered.Render) }),
		Results: slices.DeleteFunc(slices.Clone(v.rendered.Results), func(result diag.Result) bool { return isLeft(result.Render) }),
		AskedAt: v.rendered.AskedAt,
	}
	for _, doc := range taken.Objects {
		v.isRootJudged[doc.Rendered.Render] = true
	}
	for _, result := range taken.Results {
		v.isRootJudged[result.Render] = true
	}
	return taken
}

func (v *View) rootsOf(names []string) map[*diag.Render]bool {
	isFed := map[*diag.Render]bool{}
	for _, name := range names {
		for _, root := range v.rendered.Feeds[name] {
			isFed[root] = true
		}
	}
	return isFed
}

// Dependents names the files with objects whose CRD is in one of some files, or comes out of a root that they feed.
func (v *View) Dependents(names []string) []string {
	var kinds []string
	add := func(definitions []*crd.Definition) {
		for _, definition := range definitions {
			if definition.Kind() != "" {
				kinds = append(kinds, definition.Kind())
			}
		}
	}
	for _, name := range names {
		if _, definers := v.index.File(name); definers != nil {
			for _, definitions := range definers.Definitions {
				add(definitions)
			}
		}
		add(v.run.given.In(name))
	}
	isFed := v.rootsOf(names)
	for doc, definitions := range v.definitions {
		if isFed[doc.Rendered.Render] {
			add(definitions)
		}
	}
	dependents := v.index.Users(kinds)
	for _, doc := range v.rendered.Objects {
		if slices.Contains(kinds, doc.Kind()) {
			dependents = append(dependents, doc.Rendered.File)
		}
	}
	return dependents
}

// Release returns the newest release of the target.
func (v *View) Release() release.Release { return v.run.options.Target[len(v.run.options.Target)-1] }

// Target returns the releases that the View judges for.
func (v *View) Target() release.Target { return v.run.options.Target }

// Definition returns the CRD that objects of a kind are held to, or nil.
func (v *View) Definition(group, kind string) *crd.Definition {
	if group == "" || kind == "" {
		return nil
	}
	if found := v.run.crds.Holding(group, kind).Find(v.Release().Behavior(), group, kind); found != nil || v.run.options.Fetched == nil {
		return found
	}
	for _, found := range v.run.fetched().byKind[[2]string{group, kind}] {
		return found
	}
	return nil
}

// Named returns a CRD of a name such as widgets.example.com, or nil.
func (v *View) Named(name string) *crd.Definition {
	for _, found := range v.run.crds.Named(name) {
		return found
	}
	return nil
}

// A Kind is a kind in one apiVersion.
type Kind struct{ APIVersion, Kind string }

// Kinds lists the built-in and custom kinds that the newest release of the target serves, in no order and with repeats.
func (v *View) Kinds() (kinds []Kind) {
	kinds = append(kinds, Kind{crd.Group + "/v1", crd.Kind})
	b := v.Release().Behavior()
	for kind := range builtin.All() {
		if kind.Resource != "" && v.run.options.APIs.Serves(b, kind) {
			kinds = append(kinds, Kind{kind.GroupVersion().String(), kind.Kind})
		}
	}
	definitions := slices.Concat(slices.Concat(slices.Collect(maps.Values(v.definitions))...), v.run.given.All())
	if v.run.options.Fetched != nil {
		definitions = append(definitions, slices.Concat(slices.Collect(maps.Values(v.run.fetched().byKind))...)...)
	}
	defined := v.index.Kinds()
	for _, definition := range definitions {
		defined = append(defined, load.KindOf(definition))
	}
	for _, kind := range defined {
		for _, version := range kind.Versions {
			kinds = append(kinds, Kind{kind.Group + "/" + version, kind.Kind})
		}
	}
	return kinds
}
