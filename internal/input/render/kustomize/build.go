package kustomize

import (
	"fmt"
	"path"
	"slices"
	"sort"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/render/trace"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/servererr"
)

// Build runs the plan.
func (p *Plan) Build() *trace.Output {
	output := new(p.output)
	if output.Faults != nil {
		return output
	}
	objects, err := p.run(p.steps)
	if err != nil {
		return output.Fail(p.explain(err))
	}
	matched := map[*writer]bool{}
	built := &build{plan: p}
	for _, object := range objects {
		writers := p.takeMarkers(object)
		for _, w := range writers {
			matched[w] = true
		}
		built.objects = append(built.objects, built.document(object, writers))
	}
	output.Objects = built.objects
	output.Warnings = slices.Concat(output.Warnings, p.unmatched(matched))
	return output
}

// run builds with some of the plan's steps.
func (p *Plan) run(steps []step) (objects []map[string]any, err error) {
	if p.hasOpenAPI {
		defer useOwnSchema()()
	} else {
		defer useSchema()()
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("kustomize crashes: %v", cause)
		}
	}()
	// The plan has checked which files are read.
	options := &krusty.Options{LoadRestrictions: types.LoadRestrictionsNone, PluginConfig: types.DisabledPluginConfig(), Reorder: krusty.ReorderOptionNone}
	resources, err := krusty.MakeKustomizer(options).Run(p.fileSystem(steps), path.Join(top, p.Dir))
	if err != nil {
		return nil, err
	}
	for _, resource := range resources.Resources() {
		text, err := resource.MarshalJSON()
		if err != nil {
			return nil, err
		}
		value, err := source.DecodeValue(text, source.JSON)
		if err != nil {
			return nil, err
		}
		object, _ := value.(map[string]any)
		objects = append(objects, object)
	}
	return objects, nil
}

// explain finds the first step with which the build fails, since kustomize's errors name no line.
func (p *Plan) explain(whole error) diag.Finding {
	cause := whole
	count := sort.Search(len(p.steps), func(count int) bool {
		_, err := p.run(p.steps[:count])
		if err != nil {
			cause = err
		}
		return err != nil
	})
	reason := servererr.KustomizeReason(cause, top)
	if count == 0 {
		return trace.Errorf(placeOf(p.At).WithoutLine(), "kustomize fails: %s", reason)
	}
	failing := p.steps[count-1]
	if failing.explain != nil {
		if fault := failing.explain(); fault != nil {
			return *fault
		}
	}
	at := placeOf(failing.at)
	if failing.layer.value.Exists() {
		at = at.Through(failing.layer.value.Trail(), "in this kustomization")
	}
	return trace.Errorf(at, "kustomize fails here: %s", reason)
}

// unmatched warns of patches that select an object by name and find none, which kustomize passes over.
func (p *Plan) unmatched(matched map[*writer]bool) (warnings []diag.Finding) {
	for _, w := range p.writers {
		isOptional := w.layer.header.Kind == types.ComponentKind || p.mayDrop
		if w.target.Text() != "" && !matched[w] && !isOptional {
			warnings = append(warnings, trace.Warningf(w.target.Trail(), "this patch has no effect: its target matches no object"))
		}
	}
	return warnings
}
