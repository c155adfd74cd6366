package kustomize

import (
	"path"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/crdsmith/crdsmith/internal/input/render/trace"
	"github.com/crdsmith/crdsmith/internal/input/render/tree"
)

// A Survey is what can be told of a kustomization without building it.
type Survey struct {
	File        string
	IsComponent bool
	// Includes has the files and directories that it takes objects from.
	Includes []string
}

// Look returns the survey of a directory, or nil if it has no kustomization.
func Look(view *tree.View, dir string) *Survey {
	file, err := view.File(FileIn(view, dir))
	if err != nil {
		return nil
	}
	survey := &Survey{File: file.InTree}
	values, _ := trace.Read(file) // a build reports the fault
	if len(values) == 0 {
		return survey
	}
	value := withKnownCase(values[0])
	// Flux has a kind of the same name.
	if strings.HasPrefix(value.Get("apiVersion").Text(), "kustomize.toolkit.fluxcd.io/") {
		return nil
	}
	survey.IsComponent = value.Get("kind").Text() == types.ComponentKind
	for _, key := range []string{"resources", "bases", "components", "transformers", "generators", "validators"} {
		for _, entry := range value.Get(key).Items() {
			survey.Includes = append(survey.Includes, path.Join(dir, entry.Text()))
		}
	}
	return survey
}
