package gen

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"sigs.k8s.io/controller-tools/pkg/applyconfiguration"
	"sigs.k8s.io/controller-tools/pkg/deepcopy"
	"sigs.k8s.io/controller-tools/pkg/genall"
	"sigs.k8s.io/controller-tools/pkg/loader"
)

// A capture is an output rule that keeps the files, each with the place that its step gives it.
type capture struct {
	step  Step
	files []File
}

func (c *capture) Open(pkg *loader.Package, path string) (io.WriteCloser, error) {
	packageDir := ""
	if pkg != nil && len(pkg.CompiledGoFiles) > 0 {
		packageDir = relative(filepath.Dir(pkg.CompiledGoFiles[0]))
	}
	file := File{Name: filepath.Base(path), Output: c.step.outputFor(packageDir)}
	if file.Dir != "" {
		file.Dir = filepath.Join(file.Dir, filepath.Dir(path))
	}
	c.files = append(c.files, file)
	return c, nil
}

// Write appends to the last file, since each generator closes one before it opens the next.
func (c *capture) Write(data []byte) (int, error) {
	last := &c.files[len(c.files)-1]
	last.Content = append(last.Content, data...)
	return len(data), nil
}

func (c *capture) Close() error { return nil }

// generate runs a generator of controller-tools on some packages, and writes nothing.
func (g *generator) generate(step Step, roots []*loader.Package) ([]File, error) {
	output := &capture{step: step}
	context := &genall.GenerationContext{
		Collector: g.parser.Collector, Checker: g.parser.Checker, Roots: roots, OutputRule: output, InputRule: genall.InputFromFileSystem,
	}
	if generator, writesItself := step.generator.(applyconfiguration.Generator); writesItself {
		return applyConfigurations(generator, context)
	}
	err := step.generator.Generate(context)
	return output.files, err
}

// runOnTypes runs object, applyconfiguration or schemapatch.
func (g *generator) runOnTypes(step Step) (files []File, err error) {
	if !is[deepcopy.Generator](step) {
		g.indexTypes()
	}
	if cause := crashOf(func() { files, err = g.generate(step, g.roots) }); cause != nil {
		return nil, g.reportCrashOf(step, cause)
	}
	if err != nil && !g.hasLoadErrors() {
		return nil, fmt.Errorf("%s: %w", step.name, err)
	}
	return files, nil
}

// applyConfigurations works around a generator that ignores output rules, and writes
// relative to each package's directory. It is given directories that stand in for those.
func applyConfigurations(generator applyconfiguration.Generator, context *genall.GenerationContext) (files []File, err error) {
	scratch, err := os.MkdirTemp("", "crdsmith-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	volume := ""
	for _, root := range context.Roots {
		defer func(dir string) { root.Dir = dir }(root.Dir)
		volume = filepath.VolumeName(root.Dir)
		root.Dir = filepath.Join(scratch, strings.TrimPrefix(root.Dir, volume))
	}
	generator.OmitToolVersion = new(true) // for controller-gen's name in the header, and not this program's
	if err := generator.Generate(context); err != nil {
		return nil, err
	}
	err = filepath.WalkDir(scratch, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		dir := relative(volume + strings.TrimPrefix(filepath.Dir(path), scratch))
		files = append(files, File{Name: entry.Name(), Content: content, Output: Output{Dir: dir}})
		return err
	})
	return files, err
}
