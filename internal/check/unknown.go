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

var sopsMACPath = diag.Keys("sops", "mac")

func isEncrypted(doc *source.Document) bool { return sopsMACPath.Text(doc.Object) != "" }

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
	if old := r.previousOf(doc); old != nil {
		// What the value was is not known either, so a change of it cannot be told.
		for _, path := range pathsWhere(old, func(text string) bool { return !variables.IsKnown(text) }) {
			before, _ := path.In(old.Object)
			if now, exists := path.In(doc.Object); exists && !reflect.DeepEqual(before, now) {
				unknown = append(unknown, path)
			}
		}
	}
	answerFor := func(doc *source.Document) *answer { return r.answerResource(ctx, b, doc) }
	// Elsewhere, what looks like a variable may well be meant as it is, so it counts only if it is refused.
	a, standIns, replaced := withStandIns(doc, answerFor, func() []diag.Path { return slices.Concat(unknown, r.mayBeVariables(doc)) })
	if len(replaced) > 0 {
		unknown = slices.Concat(unknown, replaced, r.mayBeVariables(standIns))
	}
	doubtDefaults(doc, a.findings)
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

// withStandIns replaces each unknown value that is refused by one of the right type, and answers again.
// A wrong type would keep all other checks from running, and those may then refuse further values.
func withStandIns(doc *source.Document, answerFor func(*source.Document) *answer, unknown func() []diag.Path) (a *answer, _ *source.Document, replaced []diag.Path) {
	a = answerFor(doc)
	if diag.FirstError(a.findings) == nil {
		return a, doc, nil
	}
	for rest := unknown(); ; a = answerFor(doc) {
		count := len(replaced)
		rest = slices.DeleteFunc(rest, func(path diag.Path) bool {
			if !isRefused(a, path) {
				return false
			}
			replaced = append(replaced, path)
			if a.example != nil && path.Exists(doc.Object) {
				doc = withValue(doc, path, a.example(path))
			}
			return true
		})
		if len(replaced) == count || a.example == nil {
			return a, doc, replaced
		}
	}
}

// usable returns an object that is taken to be in the cluster, with stand-ins for the unknown values that are refused.
func (r *run) usable(ctx context.Context, b *release.Behavior, doc *source.Document) *source.Document {
	if doc == nil || !r.options.AllowUnknown {
		return doc
	}
	if isEncrypted(doc) {
		doc = withValue(doc, nil, diag.Keys("sops").Without(doc.Object))
	}
	unknown := pathsWhere(doc, func(text string) bool { return !variables.IsKnown(text) })
	if len(unknown) > 0 {
		answerFor := func(doc *source.Document) *answer { return r.answerWrite(ctx, b, doc, sending{}) }
		_, doc, _ = withStandIns(doc, answerFor, func() []diag.Path { return unknown })
	}
	return doc
}

// doubtDefaults makes a warning of each error on what a chart's defaults leave empty, if another root gives it values.
func doubtDefaults(doc *source.Document, findings []diag.Finding) {
	if doc.Rendered == nil || doc.Rendered.Render == nil || !doc.Rendered.Render.IsCompleted {
		return
	}
	for i, f := range findings {
		if value, _ := f.Path.In(doc.Object); f.Severity == diag.Error && (value == nil || value == "" || value == int64(0)) {
			findings[i].Severity = diag.Warning
			findings[i].Message += " with the chart's default values, which another root adds to"
		}
	}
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
	case f.Rule == diag.PolicyDenied:
		return slices.ContainsFunc(f.Reads, path.HasPrefix)
	case f.Rule == diag.UnknownField || f.Anchor == diag.AtKey:
		return slices.Equal(f.Path, path) && !variables.IsKnown(path.Last())
	case f.Path.HasPrefix(path):
		return true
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

// hasUnknown reports whether an object among the inputs has a value that is not known.
func (r *run) hasUnknown(doc *source.Document) bool {
	return isEncrypted(doc) || doc.Rendered != nil && len(doc.Rendered.Unknown) > 0 || len(r.mayBeVariables(doc)) > 0
}
