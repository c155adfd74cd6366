// Package example makes up small objects that a version of a CRD accepts.
//
// The steps, in order:
//
//  1. ask the solver for an object that the write path accepts (example.go)
//  2. remove what it does not need (shrink.go)
//  3. write it as YAML, with the schema's descriptions (manifest.go)
package example

import (
	"context"
	"slices"

	"github.com/crdsmith/crdsmith/internal/prose"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/resource"
	"github.com/crdsmith/crdsmith/internal/solver/encode"
	"github.com/crdsmith/crdsmith/internal/solver/logic"
)

// maxSize is roughly the most bytes an example gets, whatever its schema asks for.
const maxSize = 1 << 20

// Minimal returns a small object of the version, the same one each time. If
// the newest release would not create it, it is the nearest that was found,
// and the refusal says what is wrong with it.
func Minimal(v *crd.Version) (object map[string]any, refusal *diag.Finding) {
	refuse := func(object map[string]any) *diag.Finding {
		findings := resource.Write(context.Background(), release.Newest.Behavior(), resource.Request{
			Version: v, Doc: source.FromObject("example", object), Strictness: diag.Strict,
		}).Findings
		diag.Sort(findings)
		return diag.FirstError(findings)
	}
	accepts := func(object map[string]any) bool { return refuse(object) == nil }
	root, solver := encode.Of(v), logic.NewSolver(maxSize)

	// People expect a spec, even where the schema forgets to require it.
	hasSpec := logic.True
	if _, declared := root.Properties["spec"]; declared {
		hasSpec = logic.Field("spec", logic.Not(logic.Is(logic.Null)))
	}
	nearest, accepted := solver.Find(func(value any) bool { return accepts(value.(map[string]any)) }, hasSpec, root.Formula(encode.Created))
	object, _ = nearest.(map[string]any)
	if accepted {
		Shrink(object, KeepItems, func() bool { return hasSpec.Holds(object) && accepts(object) })
		return object, nil
	}
	obstacle := solver.Obstacle
	if object == nil {
		object = map[string]any{
			"apiVersion": v.CRD.Spec.Group + "/" + v.Name,
			"kind":       v.CRD.Spec.Names.Kind,
			"metadata":   map[string]any{"name": logic.Placeholder},
		}
	}
	// The server would drop a null spec unchecked, and so accept an example of nothing.
	if !hasSpec.Holds(object) {
		object["spec"] = map[string]any{}
	}
	refusal = refuse(object)
	if refusal != nil && obstacle != "" {
		refusal.Message += "; the search ended because " + obstacle
	}
	if solver.Refutes(hasSpec, root.Formula(encode.Created)) {
		at := contradiction(solver, root, nil)
		refusal = new(diag.Errorf(diag.CrossedBounds, at, "no value of %s can meet all its checks", prose.Subject(at)))
	}
	return object, refusal
}

// contradiction returns the deepest field that an example needs, and that can have no value.
func contradiction(solver *logic.Solver, n *encode.Node, at diag.Path) diag.Path {
	for _, name := range n.Names() {
		isNeeded := slices.Contains(n.Required, name) || at == nil && name == "spec"
		if isNeeded && solver.Refutes(n.Field(name).Formula(encode.Created)) {
			return contradiction(solver, n.Field(name), at.Key(name))
		}
	}
	return at
}
