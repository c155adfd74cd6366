package cli

import (
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/crdsmith/crdsmith/internal/check"
	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/repository"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

// A foundPath is a path of the command line, with the files that it stands for.
type foundPath struct {
	name     string
	files    []*source.File
	isStream bool
	isDir    bool
}

// checkPaths follows what comes of each path of a check, so that none is without effect in silence.
type checkPaths struct {
	crds, old, policies, inputs []foundPath
	leftOut                     repository.LeftOut // of the inputs
	hasResult                   map[string]bool    // by file
	isUpdated                   map[string]bool    // by file under --old
}

func (f *checkFlags) find(stdin io.Reader, inputs []string, exclude repository.Patterns) (_ *checkPaths, err error) {
	finder := &repository.Finder{Stdin: stdin, AllowEmpty: true, Snapshot: f.snapshot}
	p := &checkPaths{hasResult: map[string]bool{}, isUpdated: map[string]bool{}}
	p.crds, err = findEach(finder, f.crds)
	if err != nil {
		return nil, err
	}
	p.old, err = findEach(finder, f.old)
	if err != nil {
		return nil, err
	}
	p.policies, err = findEach(finder, f.policies)
	if err != nil {
		return nil, err
	}
	finder.Exclude, finder.LeftOut = exclude, repository.LeftOut{}
	p.inputs, err = findEach(finder, inputs)
	p.leftOut = finder.LeftOut
	return p, err
}

func findEach(finder *repository.Finder, names []string) ([]foundPath, error) {
	paths := make([]foundPath, len(names))
	for i, name := range names {
		files, err := finder.Find([]string{name})
		if err != nil {
			return nil, err
		}
		info, err := os.Stat(name)
		paths[i] = foundPath{name, files, finder.IsStream(name), name != "-" && err == nil && info.IsDir()}
	}
	return paths, nil
}

func filesOf(paths []foundPath) (files []*source.File) {
	for _, path := range paths {
		files = append(files, path.files...)
	}
	return files
}

func (p *checkPaths) note(result *diag.Result) {
	p.hasResult[result.File] = true
	if result.Update {
		p.isUpdated[result.OldFile] = true
	}
}

// emptyInputs rejects the named files if the whole run has no document, as
// kubectl does. It rejects an empty stream in any run, since that is all that
// shows of a renderer that failed.
func (p *checkPaths) emptyInputs() (results []diag.Result) {
	for _, path := range p.inputs {
		isFile := len(path.files) == 1 && path.files[0].Name == path.name
		if path.isStream && !p.hasResult[path.name] || isFile && len(p.hasResult) == 0 {
			results = append(results, check.EmptyResult(path.name))
		}
	}
	return results
}

// complete adds to the summary what no single result says.
func (p *checkPaths) complete(summary *diag.Summary, options check.Options) {
	summary.Ignored, summary.Excluded = p.leftOut.Count(filesOf(p.inputs))
	warn := func(name, format string, args ...any) {
		summary.Remarks = append(summary.Remarks, diag.Remark{Severity: diag.Warning, Name: name, Message: fmt.Sprintf(format, args...)})
	}
	for _, path := range p.crds {
		if !check.HoldsCRD(path.files) {
			warn("no-crds", "--crds %s gives no CRD; name files with CustomResourceDefinitions, and render a chart first", path.name)
		}
	}
	if len(p.policies) > 0 && !check.HoldsPolicy(filesOf(p.policies)) {
		warn("no-policies", "--policies gives no Namespace and no admission policy; render a chart or an overlay first")
	}
	for _, path := range p.old {
		if !slices.ContainsFunc(path.files, func(file *source.File) bool { return p.isUpdated[file.Name] }) {
			warn("no-updates", "--old %s matches no document, so it led to no update; "+
				"an input must have the same group, kind, namespace and name", path.name)
		}
	}
	if summary.Accepted+summary.Rejected > 0 {
		return
	}
	nothing := diag.Remark{Severity: diag.Warning, Name: "nothing-judged", Message: "nothing was judged: every document was skipped"}
	if summary.Skipped == 0 {
		nothing.Message = "nothing was judged: found no documents; of a directory, check reads the files that end in .yaml, .yml or .json"
	}
	if options.RequireSchemas {
		nothing.Severity = diag.Error
	}
	summary.Remarks = append(summary.Remarks, nothing)
}
