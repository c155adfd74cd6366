package render

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/render/trace"
	"github.com/crdsmith/crdsmith/internal/input/render/variables"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

// A deployer is an object of Flux or Argo CD that has a root rendered.
type deployer struct {
	*renderer
	doc    *source.Document
	spec   trace.Value
	family *family
	depth  int
}

func rootsOf(doc *source.Document) func(*deployer) []*root {
	group, _ := doc.GroupVersion()
	switch group + "/" + doc.Kind() {
	case "kustomize.toolkit.fluxcd.io/Kustomization":
		return (*deployer).fluxKustomization
	case "helm.toolkit.fluxcd.io/HelmRelease":
		return (*deployer).fluxHelmRelease
	case "argoproj.io/Application":
		return (*deployer).application
	case "argoproj.io/ApplicationSet":
		return (*deployer).applicationSet
	}
	return nil
}

func isDeployer(doc *source.Document) bool { return rootsOf(doc) != nil }

// pathsOf returns the paths that a deployer names, in whatever source.
func pathsOf(doc *source.Document) (paths []string) {
	spec := trace.Of(doc).Get("spec")
	for _, holder := range append(spec.Get("sources").Items(), spec, spec.Get("source")) {
		if name := holder.Get("path"); name.Exists() {
			paths = append(paths, inSource(name.Text()))
		}
	}
	return paths
}

// deployedBy returns the roots that an object deploys, unless its family has them already.
func (r *renderer) deployedBy(doc *source.Document, f *family, depth int) []*root {
	if !isDeployer(doc) {
		return nil
	}
	d := &deployer{renderer: r, doc: doc, spec: trace.Of(doc).Get("spec"), family: f, depth: depth}
	spec, _ := json.Marshal(d.spec.Data) // JSON values always encode
	id := d.name() + string(spec)
	if f.deployed[id] {
		return nil
	}
	f.deployed[id] = true
	return slices.DeleteFunc(rootsOf(doc)(d), func(root *root) bool { return root == nil })
}

func (d *deployer) name() string {
	return d.doc.Kind() + " " + path.Join(d.doc.Namespace(), d.doc.Name())
}

// root returns a root of this deployer, or nil if the user leaves its directory out.
func (d *deployer) root(tool diag.Tool, inTree string, build func(*root) *trace.Output) *root {
	if d.IsExcluded(inTree) {
		return nil
	}
	file, _ := d.Tree.PathOf(d.doc.Origin())
	made := &root{family: d.family, depth: d.depth}
	made.render = diag.Render{Tool: tool, Root: d.Tree.Name(inTree), By: d.name(), Key: strings.Join([]string{withoutFolder(inTree), withoutFolder(file), d.name()}, "\x00")}
	made.render.Forces = d.spec.Get("force").Data == true || d.spec.Get("upgrade").Get("force").Data == true
	made.build = func() *trace.Output { return build(made) }
	return made
}

// failing returns a root that cannot be rendered.
func (d *deployer) failing(tool diag.Tool, path string, fault diag.Finding) *root {
	made := &root{family: d.family, depth: d.depth, build: func() *trace.Output { return failed(fault) }}
	made.render = diag.Render{Tool: tool, Root: path, By: d.name()}
	return made
}

func (d *deployer) remoteChart() *root {
	return &root{family: d.family, depth: d.depth, isRemoteChart: true}
}

// repositoryName returns the last part of a repository's address.
func repositoryName(address string) string {
	address = strings.TrimSuffix(strings.TrimRight(strings.ToLower(address), "/"), ".git")
	return address[strings.LastIndexAny(address, "/:")+1:]
}

// isThisRepository guesses whether an address is that of the checkout. A fork or a
// mirror has another one, so a path that exists here counts too, unless many repositories have it.
func (r *renderer) isThisRepository(address, name string) bool {
	if slices.ContainsFunc(r.Addresses(), func(own string) bool { return repositoryName(own) == repositoryName(address) }) {
		return true
	}
	_, exists := r.baseOf(name)
	hasHost := slices.ContainsFunc(r.Addresses(), func(own string) bool { return strings.HasPrefix(own, "https://") || strings.Contains(own, "@") })
	return exists && name != "." && (strings.Contains(name, "/") || !hasHost)
}

// whyUnknown returns a reason to skip a root whose setting has a variable, or nil.
func whyUnknown(setting trace.Value) *diag.Finding {
	if variables.IsKnown(setting.Text()) {
		return nil
	}
	return new(trace.Skipf(setting.Trail(), "nothing defines the variable in %s", setting.Text()).WithRepair("give it with --substitute"))
}

// A family is the roots that lead back to one, which most likely go to one cluster.
type family struct {
	diag.Family
	deployed map[string]bool
	objects  map[[2]string][]*source.Document // by kind and name
}

func newFamily() *family {
	return &family{deployed: map[string]bool{}, objects: map[[2]string][]*source.Document{}}
}

func (f *family) add(objects []*source.Document) {
	for _, doc := range objects {
		key := [2]string{doc.Kind(), doc.Name()}
		f.objects[key] = append(f.objects[key], doc)
	}
}

// find returns the object that a deployer refers to: one that its family has
// rendered, or else the one that is written nearest to it. It returns nil if that leaves none, or two.
func (d *deployer) find(kind, namespace, name string) *source.Document {
	isElsewhere := func(doc *source.Document) bool {
		return namespace != "" && doc.Namespace() != "" && doc.Namespace() != namespace
	}
	for _, doc := range d.family.objects[[2]string{kind, name}] {
		if !isElsewhere(doc) {
			return doc
		}
	}
	return d.nearest(kind, func(doc *source.Document) bool { return doc.Name() == name && !isElsewhere(doc) })
}

func (d *deployer) nearest(kind string, isWanted func(*source.Document) bool) (nearest *source.Document) {
	own, _ := d.Tree.PathOf(d.doc.Origin())
	best := -1
	for _, candidate := range d.objects(kind) {
		if !isWanted(candidate.Document) {
			continue
		}
		shared := 0
		for dir := path.Dir(candidate.file); dir != "."; dir = path.Dir(dir) {
			if isBelow(dir, own) {
				shared++
			}
		}
		if shared > best {
			nearest, best = candidate.Document, shared
		} else if shared == best {
			nearest = nil
		}
	}
	return nearest
}
