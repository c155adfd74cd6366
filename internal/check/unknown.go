package check

import (
	"context"
	"maps"
	"math"
	"reflect"
	"slices"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/render/variables"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

// This file judges objects of which some values are encrypted, or come from variables.

func isEncrypted(doc *source.Document) bool { return diag.Keys("sops", "mac").Text(doc.Object) != "" }

// WithVariables replaces the variables that the user gives, unless Flux has replaced the object's.
func WithVariables(doc *source.Document, given map[string]string) *source.Document {
	if len(given) == 0 || doc.Rendered != nil && doc.Rendered.IsLiteral {
		return doc
	}
	replaced, fault := variables.Given(given).Substitute(doc)
	if fault != nil {
		replaced.Findings = append(slices.Clip(replaced.Findings), *fault)
	}
	return replaced
}

// prepare replaces variables, and lets a trace try other values.
func (r *run) prepare(ctx context.Context, doc *source.Document) *source.Document {
	doc = WithVariables(doc, r.options.Variables)
	if doc.Rendered == nil {
		return doc
	}
	plain, traced := doc, new(*doc)
	traced.Rendered = new(*doc.Rendered)
	traced.Rendered.IsRepairedBy = func(fault *diag.Finding, text string) bool {
		if _, exists := fault.Path.In(plain.Object); !exists {
			return false
		}
		a := r.answerKnown(ctx, r.options.Target[len(r.options.Target)-1].Behavior(), withValue(plain, fault.Path, text))
		return !slices.ContainsFunc(a.findings, func(f diag.Finding) bool { return slices.Equal(f.Path, fault.Path) && f.Severity == fault.Severity })
	}
	return traced
}

func withValue(doc *source.Document, path diag.Path, value any) *source.Document {
	changed := *doc
	changed.Object, _ = path.With(doc.Object, value).(map[string]any)
	return &changed
}

// answerKnown is answerResource without the errors that an unknown value may have caused.
func (r *run) answerKnown(ctx context.Context, b *release.Behavior, doc *source.Document) *answer {
	var unknown []diag.Path
	if doc.Rendered != nil {
		unknown = slices.Clip(doc.Rendered.Unknown)
	}
	if isEncrypted(doc) {
		doc = new(*doc)
		doc.Object = maps.Clone(doc.Object)
		delete(doc.Object, "sops")
		unknown = append(unknown, pathsWhere(doc, variables.IsEncrypted)...)
	}
	if old := r.options.Previous.find(doc); old != nil {
		// What the value was is not known either, so a change of it cannot be told.
		for _, path := range pathsWhere(old, func(text string) bool { return !variables.IsKnown(text) }) {
			before, _ := path.In(old.Object)
			if now, exists := path.In(doc.Object); exists && !reflect.DeepEqual(before, now) {
				unknown = append(unknown, path)
			}
		}
	}
	a := r.answerResource(ctx, b, doc)
	var replaced []diag.Path
	if diag.FirstError(a.findings) != nil {
		// Elsewhere, what looks like a variable may well be meant as it is, so it counts only if it is refused.
		unknown = append(unknown, slices.DeleteFunc(r.mayBeVariables(doc), func(path diag.Path) bool { return !isRefused(a, path) })...)
		if refused := slices.DeleteFunc(slices.Clone(unknown), func(path diag.Path) bool { return !isRefused(a, path) }); len(refused) > 0 && a.example != nil {
			// A value of the wrong type would keep the rules of all others from running.
			for _, path := range refused {
				doc = withValue(doc, path, a.example(path))
			}
			replaced = refused
			unknown = append(unknown, r.mayBeVariables(doc)...)
			a = r.answerResource(ctx, b, doc)
		}
	}
	doubtGuesses(doc, a.findings)
	if len(unknown) == 0 || a.skipped {
		return a
	}
	a.findings = slices.DeleteFunc(a.findings, func(f diag.Finding) bool {
		isOfStandIn := slices.ContainsFunc(replaced, func(path diag.Path) bool { return slices.ContainsFunc(f.Reads, path.HasPrefix) })
		return isOfStandIn || slices.ContainsFunc(unknown, func(path diag.Path) bool { return dependsOn(&f, path) })
	})
	if !slices.ContainsFunc(a.findings, func(f diag.Finding) bool { return f.Severity == diag.Error && f.Rule != diag.CELNotRun }) {
		a.findings = slices.DeleteFunc(a.findings, func(f diag.Finding) bool { return f.Rule == diag.CELNotRun })
	}
	seen := map[string]bool{}
	for _, path := range unknown {
		if !seen[path.String()] {
			seen[path.String()] = true
			a.findings = append(a.findings, diag.Warningf(diag.UnknownValue, path, "the value of %s is not known, so it was not checked", path))
		}
	}
	a.partial, a.stored = true, nil
	return a
}

func isRefused(a *answer, path diag.Path) bool {
	return slices.ContainsFunc(a.findings, func(f diag.Finding) bool { return f.Severity == diag.Error && dependsOn(&f, path) })
}

// mayBeVariables returns the values that some later step may replace. A file that the user names is taken as it is.
func (r *run) mayBeVariables(doc *source.Document) []diag.Path {
	isFound := doc.Chunk.File.InDirectory || doc.Rendered != nil && !doc.Rendered.IsLiteral
	if !r.options.AllowUnknown || !isFound || variables.IsDisabled(doc) {
		return nil
	}
	return pathsWhere(doc, func(text string) bool { return !variables.IsKnown(text) })
}

// pathsWhere returns the paths of the keys and strings that pass a test.
func pathsWhere(doc *source.Document, test func(string) bool) (paths []diag.Path) {
	diag.Walk(doc.Object, func(path diag.Path, value any) {
		if text, _ := value.(string); test(text) || test(path.Last()) {
			paths = append(paths, path)
		}
	})
	return paths
}

// dependsOn reports whether another value at a path may remove a finding.
func dependsOn(f *diag.Finding, path diag.Path) bool {
	switch {
	case f.Rule == diag.UnknownField || f.Anchor == diag.AtKey:
		return slices.Equal(f.Path, path) && !variables.IsKnown(path.Last())
	case f.Path.HasPrefix(path):
		return true
	case f.Rule == diag.PolicyDenied:
		return path.HasPrefix(f.Path)
	case f.CEL != nil:
		return f.CEL.MayRead(path)
	}
	return (f.Rule == diag.Junctor || f.Rule == diag.DuplicateItem) && path.HasPrefix(f.Path)
}

// standIn returns a value of the type that a schema wants at a path.
func standIn(root *schema.Props, path diag.Path) any {
	wanted, _ := schema.Describing(root, path)
	switch {
	case wanted == nil:
	case len(wanted.Enum) > 0:
		return wanted.Enum[0]
	case wanted.Default != nil:
		return *wanted.Default
	case wanted.Type == "boolean":
		return true
	case wanted.Type == "array":
		return []any{}
	case wanted.Type == "object":
		return map[string]any{}
	case wanted.Minimum != nil:
		return int64(math.Ceil(*wanted.Minimum))
	case wanted.Type == "integer" || wanted.Type == "number" || wanted.XIntOrString:
		return int64(1)
	}
	return "a"
}

// doubtGuesses makes a warning of each error in a variable's default, since the cluster may set the variable.
func doubtGuesses(doc *source.Document, findings []diag.Finding) {
	for i, f := range findings {
		if doc.Rendered != nil && f.Severity == diag.Error && slices.ContainsFunc(doc.Rendered.Guessed, func(path diag.Path) bool { return dependsOn(&f, path) }) {
			findings[i].Severity = diag.Warning
			findings[i].Message += ", unless the cluster overrides the variable's default"
		}
	}
}
