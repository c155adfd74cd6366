package render

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/fluxcd/pkg/sourceignore"
	"github.com/fluxcd/pkg/sourceignore/gitignore"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/remote"
	"github.com/crdsmith/crdsmith/internal/input/render/trace"
	"github.com/crdsmith/crdsmith/internal/input/render/tree"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

// ownSource is what "flux bootstrap" and the Flux Operator name the source of a cluster's own repository.
const ownSource = "flux-system"

// fluxFiles returns the files of a source in this repository or of a fetched one, or the reason why there are none.
func (d *deployer) fluxFiles(reference trace.Value, dir string) (*tree.View, *diag.Finding) {
	if view := d.fluxSource(reference, dir); view != nil {
		return view, nil
	}
	kind, spec := reference.Get("kind").Text(), d.specOf(reference)
	request, canFetch := fluxRequest(kind, spec)
	if !canFetch {
		return nil, d.unresolved(trace.Skipf(reference.Get("name").Trail(), "the %s %s is not among the files, or is of a sort that is not fetched", kind, reference.Get("name").Text()))
	}
	base, fault := d.fetched(request, spec.Get("url").Trail())
	if fault != nil {
		return nil, fault
	}
	view := d.Tree.View(base)
	if request.Kind == remote.Git {
		view.Omits = d.sourceIgnore(base, spec.Get("ignore").Text())
	}
	return view, nil
}

// specOf returns the spec of the source that a reference names, which does not exist if the repository lacks it.
func (d *deployer) specOf(reference trace.Value) trace.Value {
	doc := d.find(reference.Get("kind").Text(), cmp.Or(reference.Get("namespace").Text(), d.doc.Namespace()), reference.Get("name").Text())
	if doc == nil {
		return trace.Value{}
	}
	return trace.Of(doc).Get("spec")
}

// fluxRequest reads a GitRepository or an OCIRepository.
func fluxRequest(kind string, spec trace.Value) (request remote.Request, canFetch bool) {
	ref := func(key string) string { return spec.Get("ref", key).Text() }
	request = remote.Request{URL: spec.Get("url").Text(), IsPlain: spec.Get("insecure").IsTrue()}
	switch kind {
	case "GitRepository":
		request.Kind, request.Version = remote.Git, cmp.Or(ref("commit"), ref("name"), ref("semver"), ref("tag"), ref("branch"), "master")
	case "OCIRepository":
		request.Kind, request.Version = remote.Artifact, cmp.Or(ref("digest"), ref("semver"), ref("tag"), "latest")
	}
	return request, request.Kind != "" && request.URL != "" && !spec.Get("include").Exists()
}

// fluxSource returns the files of a source as Flux has them, or nil if they are not in this repository.
func (d *deployer) fluxSource(reference trace.Value, dir string) *tree.View {
	kind, name := reference.Get("kind").Text(), reference.Get("name").Text()
	if kind == "ExternalArtifact" {
		return d.artifact(name)
	}
	spec := d.specOf(reference)
	base, exists := d.baseOf(dir)
	isOwn := name == ownSource || kind != "Bucket" && d.isThisRepository(spec.Get("url").Text(), dir)
	// An image is built of some part of a repository, and an include adds another one.
	if isPartial := kind != "GitRepository" || spec.Get("include").Exists(); !isOwn || isPartial && (!exists || dir == ".") {
		return nil
	}
	ignore := spec.Get("ignore").Text()
	view, _ := d.views.LoadOrStore(base+"\x00"+ignore, sync.OnceValue(func() *tree.View {
		view := d.Tree.View(base)
		view.Omits = d.sourceIgnore(base, ignore)
		return view
	}))
	return view.(func() *tree.View)()
}

// sourceIgnore returns what a source leaves out: by its .sourceignore files and its own patterns, or else by default.
func (r *renderer) sourceIgnore(base, own string) func(inTree string, isDir bool) bool {
	var byDir sync.Map
	var patternsIn func(dir string) []gitignore.Pattern
	patternsIn = func(dir string) []gitignore.Pattern {
		if known, found := byDir.Load(dir); found {
			return known.([]gitignore.Pattern)
		}
		var patterns []gitignore.Pattern
		var domain []string
		if dir != "." {
			patterns, domain = slices.Clip(patternsIn(path.Dir(dir))), strings.Split(dir, "/")
		}
		if file, err := r.Tree.File(path.Join(base, dir, sourceignore.IgnoreFile)); err == nil {
			patterns = append(patterns, sourceignore.ReadPatterns(bytes.NewReader(file.Data), domain)...)
		}
		byDir.Store(dir, patterns)
		return patterns
	}
	defaults := slices.Concat(sourceignore.VCSPatterns(nil), sourceignore.DefaultPatterns(nil))
	last := sourceignore.ReadPatterns(strings.NewReader(own), nil)
	return func(inTree string, isDir bool) bool {
		name, isInside := tree.Below(base, inTree)
		// Flux decides file by file, so a pattern can take back a file of an ignored directory.
		if isDir || !isInside {
			return false
		}
		patterns := slices.Concat(patternsIn(path.Dir(name)), last)
		if len(patterns) == 0 {
			patterns = defaults
		}
		return sourceignore.NewMatcher(patterns).Match(strings.Split(name, "/"), false)
	}
}

// artifact returns what an ArtifactGenerator copies together from this repository, or nil.
func (d *deployer) artifact(name string) *tree.View {
	artifactOf := func(generator *source.Document) trace.Value {
		for _, artifact := range trace.Of(generator).Get("spec", "artifacts").Items() {
			if artifact.Get("name").Text() == name {
				return artifact
			}
		}
		return trace.Value{}
	}
	generator := d.nearest("ArtifactGenerator", func(doc *source.Document) bool { return artifactOf(doc).Exists() })
	if generator == nil {
		return nil
	}
	view := &tree.View{Tree: d.Tree}
	sources := trace.Of(generator).Get("spec", "sources").Items()
	for _, step := range artifactOf(generator).Get("copy").Items() {
		alias, from, _ := strings.Cut(strings.TrimPrefix(step.Get("from").Text(), "@"), "/")
		dir, pattern := doublestar.SplitPattern(from)
		i := slices.IndexFunc(sources, func(s trace.Value) bool { return s.Get("alias").Text() == alias })
		if i < 0 || sources[i].Get("kind").Text() == "ExternalArtifact" || cmp.Or(step.Get("strategy").Text(), "Overwrite") != "Overwrite" {
			return nil
		}
		whole := d.fluxSource(sources[i], inSource(dir))
		if whole == nil {
			return nil
		}
		view.Mounts = append(view.Mounts, mountsOf(whole, step, inSource(dir), pattern)...)
	}
	return view
}

// mountsOf returns where one step of an ArtifactGenerator puts each file, by the rules of cp.
func mountsOf(whole *tree.View, step trace.Value, dir, pattern string) (mounts []tree.Mount) {
	written := strings.TrimPrefix(step.Get("to").Text(), "@artifact/")
	to, from := inSource(written), path.Join(dir, pattern)
	excluded := trace.Decode[[]string](step.Get("exclude"))
	inTree, isDir, err := whole.Resolve(from)
	switch isInto := written == "" || strings.HasSuffix(written, "/"); {
	case err == nil && (isDir || isInto):
		return []tree.Mount{{At: path.Join(to, path.Base(from)), InTree: inTree}}
	case err == nil:
		return []tree.Mount{{At: to, InTree: inTree}}
	case pattern == "**" && len(excluded) == 0:
		inTree, _, _ = whole.Resolve(dir)
		return []tree.Mount{{At: to, InTree: inTree}}
	}
	for _, entry := range whole.Files(dir) {
		name, _ := tree.Below(dir, entry.Path)
		matches := func(glob string) bool {
			return doublestar.MatchUnvalidated(glob, name) || doublestar.MatchUnvalidated(glob, entry.Path) || doublestar.MatchUnvalidated(glob, path.Base(name))
		}
		if doublestar.MatchUnvalidated(pattern, name) && !slices.ContainsFunc(excluded, matches) {
			mounts = append(mounts, tree.Mount{At: path.Join(to, name), InTree: entry.InTree})
		}
	}
	return mounts
}
