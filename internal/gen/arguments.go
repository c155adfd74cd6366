package gen

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/controller-tools/pkg/crd"
	"sigs.k8s.io/controller-tools/pkg/genall"
	"sigs.k8s.io/controller-tools/pkg/markers"
)

// An Output says where files go: into a directory, or else to standard output or nowhere.
type Output struct {
	Dir     string
	Discard bool
}

var otherGeneratorNames = []string{"rbac", "object", "webhook", "applyconfiguration", "schemapatch"}

// generatorOf returns the generator that an argument is for, or "" if it is for all.
func generatorOf(argument string) string {
	name, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(argument, "+"), "output:"), ":")
	if name == "crd" || slices.Contains(otherGeneratorNames, name) {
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

// ParseArguments reads controller-gen's command line.
func ParseArguments(arguments []string) (options Options, output Output, err error) {
	if err := refuseOtherGenerators(arguments); err != nil {
		return options, output, err
	}
	registry := &markers.Registry{}
	errs := []error{genall.RegisterOptionsMarkers(registry), registry.Define("crd", markers.DescribesPackage, crd.Generator{})}
	for name, rule := range map[string]genall.OutputRule{
		"dir": genall.OutputToDirectory(""), "none": genall.OutputToNothing, "stdout": genall.OutputToStdout, "artifacts": genall.OutputArtifacts{},
	} {
		errs = append(errs, registry.Define("output:"+name, markers.DescribesPackage, rule), registry.Define("output:crd:"+name, markers.DescribesPackage, rule))
	}
	if err := errors.Join(errs...); err != nil {
		return options, output, err
	}
	output.Dir = "config/crd"
	var named, ownOutput bool
	for _, argument := range arguments {
		text := "+" + strings.TrimPrefix(argument, "+")
		definition := registry.Lookup(text, markers.DescribesPackage)
		if definition == nil {
			return options, output, fmt.Errorf("unknown option %q; packages go after paths=", argument)
		}
		value, err := definition.Parse(text)
		if err != nil {
			return options, output, fmt.Errorf("cannot read the option %q: %w", argument, err)
		}
		switch value := value.(type) {
		case crd.Generator:
			options.Generator, named = value, true
		case genall.InputPaths:
			options.Paths = append(options.Paths, value...)
		case genall.OutputRule:
			if isOwn := generatorOf(argument) != ""; isOwn || !ownOutput {
				output = outputOf(value)
				ownOutput = isOwn
			}
		}
	}
	if !named {
		return options, output, errors.New("name the generator too, as in: crdsmith gen crd paths=./api/... output:crd:dir=config/crd")
	}
	return options, output, nil
}

func outputOf(rule genall.OutputRule) Output {
	switch rule := rule.(type) {
	case genall.OutputToDirectory:
		return Output{Dir: cmp.Or(string(rule), ".")}
	case genall.OutputArtifacts:
		return Output{Dir: cmp.Or(string(rule.Config), ".")}
	}
	return Output{Discard: rule == genall.OutputRule(genall.OutputToNothing)}
}

func refuseOtherGenerators(arguments []string) error {
	var ours, theirs, others []string
	for _, argument := range arguments {
		generator := generatorOf(argument)
		if strings.ContainsAny(argument, " ;{}*\"") {
			argument = "'" + argument + "'"
		}
		if generator == "" || generator == "crd" {
			ours = append(ours, argument)
		}
		if generator != "crd" {
			theirs = append(theirs, argument)
		}
		if generator != "" && generator != "crd" && !slices.Contains(others, generator) {
			others = append(others, generator)
		}
	}
	if len(others) == 0 {
		return nil
	}
	if !slices.ContainsFunc(arguments, func(a string) bool { return generatorOf(a) == "crd" }) {
		ours = append([]string{"crd"}, ours...)
	}
	return fmt.Errorf("gen makes only CRDs, so leave %s to controller-gen and split the line in two:\n\n  crdsmith gen %s\n  controller-gen %s",
		strings.Join(others, " and "), strings.Join(ours, " "), strings.Join(theirs, " "))
}
