// Package helm renders a chart with Helm's library, offline:
//
//  1. load the chart and its dependencies from the repository (chart.go)
//  2. rewrite each template so that it counts its work and can mark its output (instrument.go, run.go, functions.go)
//  3. merge and validate the values, and render for each release (render.go, values.go, schema.go, objects.go)
//  4. on request, render again to see which line wrote a value (origin.go, marks.go, experiment.go)
package helm

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/Masterminds/semver/v3"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/ignore"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/remote"
	"github.com/crdsmith/crdsmith/internal/input/render/trace"
	"github.com/crdsmith/crdsmith/internal/input/render/tree"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

// FileName is the file that makes a directory a chart.
const FileName = "Chart.yaml"

// maxCharts bounds the subcharts of one chart, at any depth.
const maxCharts = 500

// A Chart is loaded once, and can be rendered many times at once.
type Chart struct {
	view    *tree.View
	fetched Fetched
	loaded  *chart.Chart // nil if output has a fault
	output  trace.Output
	about   trace.Value // its Chart.yaml
	count   int         // of itself and its subcharts

	// files has the templates and CRDs. sites has each piece of a template that writes output.
	files map[*common.File]*chartFile
	sites []site
	// parts has what lies beside each subchart's templates, by its first raw file, which copies share.
	parts map[*common.File]*part

	readsRelease, readsAPIs bool
	decoded                 sync.Map // func() []*source.Document by output
}

// A chartFile is a template or a file of CRDs.
type chartFile struct {
	*tree.File
	isPacked     bool // in an archive, so that its lines are no file's
	hasActions   bool
	instrumented *common.File
	lines        func() *source.Chunk
	lineStarts   func() []int
}

// A part is a chart or subchart without its templates.
type part struct {
	values []trace.Value
	schema func() *valuesSchema
}

// Fetched returns the directory of a download in the view, or the reason to skip what needs it.
type Fetched func(remote.Request, source.Trail) (string, *diag.Finding)

// Load reads the chart in a directory.
func Load(view *tree.View, dir string, fetched Fetched) *Chart {
	c := &Chart{view: view, fetched: fetched, files: map[*common.File]*chartFile{}, parts: map[*common.File]*part{}}
	loaded := c.load(dir, nil)
	if c.output.Faults == nil {
		c.loaded = loaded
	}
	return c
}

// Files returns the paths in the tree that feed the chart.
func (c *Chart) Files() []string { return c.output.Files }

// IsLibrary reports whether the chart only serves others.
func (c *Chart) IsLibrary() bool { return c.about.Get("type").Text() == "library" }

// ReadsAPIs reports whether a template asks which APIs the cluster has.
func (c *Chart) ReadsAPIs() bool { return c.readsAPIs }

// load reads a chart whose parents lie in some other directories. It goes on
// after a fault, to learn which files feed the root.
func (c *Chart) load(dir string, parents []string) *chart.Chart {
	c.count++
	byName := c.read(dir)
	if byName[FileName] == nil {
		c.output.Fail(trace.Errorf(source.Trail{File: c.view.Name(path.Join(dir, FileName))}, "%s has no %s that Helm reads", c.view.Name(dir), FileName))
		return nil
	}
	about := c.first(byName[FileName])
	if parents == nil {
		c.about = about
	}
	var files []*archive.BufferedFile
	for _, name := range sortedKeys(byName) {
		files = append(files, &archive.BufferedFile{Name: name, Data: bytes.TrimPrefix(byName[name].Data, []byte("\ufeff"))})
	}
	loaded, err := loader.LoadFiles(files)
	if err != nil {
		c.output.Fail(explainLoad(byName, about, err))
		return nil
	}
	c.adopt(loaded, func(file *common.File) *tree.File { return byName[file.Name] })
	if values := byName["values.yaml"]; values != nil {
		c.partOf(loaded).values, _ = trace.Read(values) // Helm has read it
	}
	c.addSubcharts(loaded, dir, append(slices.Clip(parents), dir))
	if old := byName["requirements.yaml"]; old != nil {
		about = c.first(old)
	}
	c.addDependencies(loaded, about.Get("dependencies"), append(slices.Clip(parents), dir))
	return loaded
}

func (c *Chart) first(file *tree.File) trace.Value {
	values, _ := trace.Read(file) // Helm's loader reports the fault
	return append(values, trace.New(nil, trace.Fixed(file.Start)))[0]
}

// read returns a chart's own files by their names in it.
func (c *Chart) read(dir string) map[string]*tree.File {
	rules := ignore.Empty()
	if file, err := c.view.File(path.Join(dir, ignore.HelmIgnore)); err == nil {
		parsed, err := ignore.Parse(bytes.NewReader(file.Data))
		if err != nil {
			c.output.Fail(trace.Errorf(file.Start().WithoutLine(), "Helm refuses this file: %v", err))
		} else {
			rules = parsed
		}
	}
	rules.AddDefaults()
	byName := map[string]*tree.File{}
	var walk func(string)
	walk = func(below string) {
		for _, entry := range c.view.List(below) {
			name, _ := tree.Below(dir, entry.Path)
			info, err := c.view.Tree.Stat(entry.InTree)
			switch {
			case name == "charts" || err == nil && rules.Ignore(name, info):
			case entry.IsDir:
				walk(entry.Path)
			default:
				byName[name] = c.readFile(name, entry)
			}
		}
	}
	walk(dir)
	return byName
}

func (c *Chart) readFile(name string, entry tree.Entry) *tree.File {
	file, err := c.view.Tree.File(entry.InTree)
	if err != nil {
		file = tree.NewFile(entry.InTree, c.view.Name(entry.Path), nil)
		c.output.Fail(trace.Unreadable(file.Start().WithoutLine(), name, err))
	}
	first, _, _ := strings.Cut(name, "/")
	if slices.Contains([]string{FileName, "requirements.yaml", "values.yaml", "values.schema.json", "templates", "crds"}, first) {
		c.output.Files = append(c.output.Files, entry.InTree)
	}
	return file
}

// explainLoad finds the line that Helm's loader stops at.
func explainLoad(byName map[string]*tree.File, about trace.Value, err error) diag.Finding {
	own := byName[FileName]
	if bytes.Contains(own.Data, []byte("${")) || bytes.Contains(own.Data, []byte("{{")) {
		return trace.Skipf(own.Start(), "this %s has placeholders that something else has to fill in", FileName)
	}
	for _, name := range []string{FileName, "values.yaml", "requirements.yaml", "Chart.lock", "requirements.lock"} {
		if byName[name] == nil {
			continue
		}
		if _, fault := ReadValues(byName[name]); fault != nil {
			return *fault
		}
	}
	at := own.Start().WithoutLine()
	if _, invalid := semver.NewVersion(about.Get("version").Text()); invalid != nil {
		at = about.Get("version").Trail()
	}
	return trace.Errorf(at, "Helm refuses this chart: %v", err)
}

// adopt prepares the files of a chart that Helm has loaded.
func (c *Chart) adopt(loaded *chart.Chart, fileOf func(*common.File) *tree.File) {
	adopt := func(file *common.File) *chartFile {
		own := fileOf(file)
		adopted := &chartFile{File: own, isPacked: path.Ext(own.InTree) == ".tgz"}
		if adopted.isPacked || len(own.Data) != len(file.Data) {
			adopted.File = tree.NewFile(own.InTree, own.Name, file.Data)
		}
		adopted.index()
		c.files[file] = adopted
		return adopted
	}
	for _, file := range loaded.Templates {
		c.instrument(adopt(file), file.Name)
	}
	p := &part{schema: func() *valuesSchema { return nil }}
	for _, file := range loaded.Files {
		if strings.HasPrefix(file.Name, "crds/") {
			adopt(file)
		}
	}
	for _, file := range loaded.Raw {
		if file.Name == "values.schema.json" {
			p.schema = sync.OnceValue(func() *valuesSchema { return compileSchema(fileOf(file), file.Data) })
		}
		if file.Name == "values.yaml" || strings.HasPrefix(file.Name, "templates/") {
			c.readsAPIs = c.readsAPIs || bytes.Contains(file.Data, []byte("APIVersions"))
			c.readsRelease = c.readsRelease || bytes.Contains(file.Data, []byte("Capabilities"))
		}
	}
	c.parts[loaded.Raw[0]] = p
}

func (c *Chart) partOf(loaded *chart.Chart) *part { return c.parts[loaded.Raw[0]] }

// addSubcharts loads the directories and archives in charts/.
func (c *Chart) addSubcharts(parent *chart.Chart, dir string, parents []string) {
	for _, entry := range c.view.List(path.Join(dir, "charts")) {
		name := path.Base(entry.Path)
		switch {
		case strings.IndexAny(name, "_.") == 0:
		case c.view.IsFile(path.Join(entry.Path, FileName)):
			c.addSubchart(parent, entry.Path, parents)
		case path.Ext(name) == ".tgz":
			c.addArchive(parent, entry)
		}
	}
}

func (c *Chart) addSubchart(parent *chart.Chart, dir string, parents []string) {
	at := source.Trail{File: c.view.Name(path.Join(dir, FileName))}
	switch {
	case slices.Contains(parents, dir):
		c.output.Fail(trace.Errorf(at, "this chart depends on itself"))
	case c.count > maxCharts:
		c.output.Fail(trace.Placed(diag.Errorf(diag.Limit, nil, "a chart includes more than %d others", maxCharts), at))
	default:
		if subchart := c.load(dir, parents); subchart != nil {
			parent.AddDependency(subchart)
		}
	}
}

func (c *Chart) addArchive(parent *chart.Chart, entry tree.Entry) {
	file := c.readFile(entry.Path, entry)
	subchart, err := loader.LoadArchive(bytes.NewReader(file.Data))
	if err != nil {
		// It may be a pointer of Git LFS.
		c.output.Fail(trace.Skipf(source.Trail{File: file.Name}, "Helm cannot unpack this chart: %v", err))
		return
	}
	var adoptAll func(*chart.Chart)
	adoptAll = func(packed *chart.Chart) {
		c.adopt(packed, func(*common.File) *tree.File { return file })
		c.partOf(packed).values = []trace.Value{trace.New(packed.Values, trace.Fixed(func() source.Trail { return source.Trail{File: file.Name} }))}
		for _, below := range packed.Dependencies() {
			adoptAll(below)
		}
	}
	adoptAll(subchart)
	parent.AddDependency(subchart)
}

// addDependencies loads what "helm dependency build" would copy or download.
func (c *Chart) addDependencies(parent *chart.Chart, entries trace.Value, parents []string) {
	has := func(name string) bool {
		return slices.ContainsFunc(parent.Dependencies(), func(d *chart.Chart) bool { return d.Name() == name })
	}
	dir := parents[len(parents)-1]
	for i, dependency := range parent.Metadata.Dependencies {
		local, isLocal := strings.CutPrefix(dependency.Repository, "file://")
		if !has(dependency.Name) && isLocal && c.view.IsFile(path.Join(dir, local, FileName)) {
			c.addSubchart(parent, path.Join(dir, local), parents)
		}
		if !has(dependency.Name) && !isLocal && strings.Contains(dependency.Repository, "://") {
			request := remote.ChartIn(dependency.Repository, dependency.Name, lockedVersion(parent, dependency))
			if fetched, fault := c.fetched(request, entries.Item(i).Get("name").Trail()); fault != nil {
				c.output.Fail(*fault)
			} else {
				c.addSubchart(parent, fetched, parents)
			}
		}
		if !has(dependency.Name) {
			c.output.Fail(trace.Skipf(entries.Item(i).Get("name").Trail(), "the dependency %s is not in charts/", dependency.Name).
				WithRepair("run helm dependency build"))
		}
	}
}

// lockedVersion returns the version in Chart.lock if that still fits, and else what the dependency asks for.
func lockedVersion(parent *chart.Chart, dependency *chart.Dependency) string {
	if parent.Lock != nil {
		for _, locked := range parent.Lock.Dependencies {
			if locked != nil && locked.Name == dependency.Name && chartutil.IsCompatibleRange(cmp.Or(dependency.Version, "*"), locked.Version) {
				return locked.Version
			}
		}
	}
	return dependency.Version
}

// copyOf returns a chart that Helm may change, with other templates.
func copyOf(original *chart.Chart, template func(*common.File) *common.File) *chart.Chart {
	metadata := *original.Metadata
	metadata.Dependencies = slices.Clone(metadata.Dependencies)
	for i, dependency := range metadata.Dependencies {
		metadata.Dependencies[i] = new(*dependency)
	}
	copied := &chart.Chart{Raw: original.Raw, Metadata: &metadata, Values: original.Values, Files: original.Files}
	for _, file := range original.Templates {
		copied.Templates = append(copied.Templates, template(file))
	}
	for _, subchart := range original.Dependencies() {
		copied.AddDependency(copyOf(subchart, template))
	}
	return copied
}

func unchanged(file *common.File) *common.File { return file }
