package gen

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/controller-tools/pkg/applyconfiguration"
	"sigs.k8s.io/controller-tools/pkg/crd"
	"sigs.k8s.io/controller-tools/pkg/deepcopy"
	"sigs.k8s.io/controller-tools/pkg/genall"
	"sigs.k8s.io/controller-tools/pkg/markers"
	"sigs.k8s.io/controller-tools/pkg/rbac"
	"sigs.k8s.io/controller-tools/pkg/schemapatcher"
	"sigs.k8s.io/controller-tools/pkg/webhook"
)

// generators are those of controller-gen, by the names of their arguments.
var generators = map[string]genall.Generator{
	"crd":                crd.Generator{},
	"rbac":               rbac.Generator{},
	"webhook":            webhook.Generator{},
	"object":             deepcopy.Generator{},
	"applyconfiguration": applyconfiguration.Generator{},
	"schemapatch":        schemapatcher.Generator{},
}

// A Step is one generator, with its options and the place for its files.
type Step struct {
	name      string
	generator genall.Generator
	output    genall.OutputRule
}

// CRDsInto returns the step that makes CRDs with no options. They go to standard output if dir is "".
func CRDsInto(dir string) Step {
	step := Step{"crd", crd.Generator{}, genall.OutputToDirectory(dir)}
	if dir == "" {
		step.output = genall.OutputToStdout
	}
	return step
}

// InMemory returns the step without a place for its files.
func (s Step) InMemory() Step {
	s.output = genall.OutputToNothing
	return s
}

// MakesCRDs reports whether the step is controller-gen's crd.
func (s Step) MakesCRDs() bool { return is[crd.Generator](s) }

func is[G genall.Generator](s Step) bool {
	_, is := s.generator.(G)
	return is
}

// WritesFiles reports whether the step's files go into directories.
func (s Step) WritesFiles() bool {
	return s.outputFor("").Dir != "" || is[applyconfiguration.Generator](s)
}

// An Output says where a file goes: into a directory, or else to standard output or nowhere.
type Output struct {
	Dir     string
	Discard bool
}

// outputFor returns the place of the code for a package in that directory or, with "", of a manifest.
func (s Step) outputFor(packageDir string) Output {
	switch rule := s.output.(type) {
	case genall.OutputToDirectory:
		return Output{Dir: cmp.Or(string(rule), ".")}
	case genall.OutputArtifacts:
		if packageDir != "" {
			return Output{Dir: cmp.Or(string(rule.Code), packageDir)}
		}
		return Output{Dir: cmp.Or(string(rule.Config), ".")}
	}
	return Output{Discard: s.output == genall.OutputRule(genall.OutputToNothing)}
}

// generatorOf returns the generator that an argument is for, or "" if it is for all.
func generatorOf(argument string) string {
	name, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(argument, "+"), "output:"), ":")
	if generators[name] != nil {
		return name
	}
	return ""
}

// IsControllerGenForm tells controller-gen's arguments from package patterns.
func IsControllerGenForm(arguments []string) bool {
	return slices.ContainsFunc(arguments, func(a string) bool {
		return generatorOf(a) != "" || strings.Contains(a, "=") || strings.HasPrefix(a, "output:")
	})
}

func optionsRegistry() *markers.Registry {
	registry := &markers.Registry{}
	rules := map[string]genall.OutputRule{
		"dir": genall.OutputToDirectory(""), "none": genall.OutputToNothing, "stdout": genall.OutputToStdout, "artifacts": genall.OutputArtifacts{},
	}
	errs := []error{genall.RegisterOptionsMarkers(registry)}
	for name, generator := range generators {
		errs = append(errs, registry.Define(name, markers.DescribesPackage, generator))
	}
	for ruleName, rule := range rules {
		errs = append(errs, registry.Define("output:"+ruleName, markers.DescribesPackage, rule))
		for name := range generators {
			errs = append(errs, registry.Define("output:"+name+":"+ruleName, markers.DescribesPackage, rule))
		}
	}
	if err := errors.Join(errs...); err != nil {
		panic(err) // the definitions are constants
	}
	return registry
}

// ParseArguments reads controller-gen's command line. Its own parser cannot do so without loading the packages.
func ParseArguments(arguments []string) (options Options, err error) {
	registry := optionsRegistry()
	outputs := map[string]genall.OutputRule{} // by generator, or "" for all
	for _, argument := range arguments {
		text := "+" + strings.TrimPrefix(argument, "+")
		definition := registry.Lookup(text, markers.DescribesPackage)
		if definition == nil {
			return options, fmt.Errorf("unknown option %q; packages go after paths=", argument)
		}
		value, err := definition.Parse(text)
		if err != nil {
			return options, fmt.Errorf("cannot read the option %q: %w", argument, err)
		}
		switch value := value.(type) {
		case genall.Generator:
			// The last crd counts, as it always has. controller-gen refuses any generator twice.
			if options.has(definition.Name) && definition.Name != "crd" {
				return options, fmt.Errorf("the generator %s is named twice", definition.Name)
			}
			options.Steps = slices.DeleteFunc(options.Steps, func(s Step) bool { return s.name == definition.Name })
			options.Steps = append(options.Steps, Step{name: definition.Name, generator: value})
		case genall.InputPaths:
			options.Paths = append(options.Paths, value...)
		case genall.OutputRule:
			outputs[generatorOf(argument)] = value
		}
	}
	if len(options.Steps) == 0 {
		return options, errors.New("name the generator too, as in: crdsmith gen crd paths=./api/... output:crd:dir=config/crd")
	}
	for _, argument := range arguments {
		if name := generatorOf(argument); name != "" && !options.has(name) {
			return options, fmt.Errorf("%q is for the generator %s, which is not named", argument, name)
		}
	}
	for i, step := range options.Steps {
		usual := genall.OutputArtifacts{Config: genall.OutputToDirectory(filepath.Join("config", step.name))}
		options.Steps[i].output = cmp.Or(outputs[step.name], outputs[""], genall.OutputRule(usual))
	}
	return options, nil
}

func (o *Options) has(generator string) bool {
	return slices.ContainsFunc(o.Steps, func(s Step) bool { return s.name == generator })
}
