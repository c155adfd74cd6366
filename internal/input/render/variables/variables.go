// Package variables replaces ${NAME} in objects as Flux's postBuild does, and
// remembers which variable wrote each value.
package variables

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	"sigs.k8s.io/yaml"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/render/trace"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

// A Set holds variables by name.
type Set struct {
	Values map[string]trace.Value
	// IsComplete says that the cluster has no others, so that a default is certain.
	IsComplete bool
}

// Given returns variables that no file holds.
func Given(values map[string]string) Set {
	set := Set{Values: map[string]trace.Value{}}
	for name, value := range values {
		set.Values[name] = trace.New(value, nil)
	}
	return set
}

var (
	reference = regexp.MustCompile(`\$\{[A-Za-z_#][^{}"]{0,80}\}`)
	validName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
)

// Find returns the first use of a variable in a text, or "".
func Find(text string) string {
	if !strings.Contains(text, "${") {
		return ""
	}
	return reference.FindString(text)
}

// IsName reports whether Flux takes a text as a variable's name.
func IsName(text string) bool { return validName.MatchString(text) }

// IsEncrypted reports whether a string is a value that SOPS has encrypted.
func IsEncrypted(text string) bool {
	return strings.HasPrefix(text, "ENC[") && strings.HasSuffix(text, "]")
}

// IsKnown reports whether a string is the one that the cluster gets.
func IsKnown(text string) bool { return Find(text) == "" && !IsEncrypted(text) }

const switchKey = "kustomize.toolkit.fluxcd.io/substitute"

// IsDisabled reports whether an object asks Flux to leave its text alone.
func IsDisabled(doc *source.Document) bool {
	return diag.Keys("metadata", "annotations", switchKey).Text(doc.Object) == "disabled" ||
		diag.Keys("metadata", "labels", switchKey).Text(doc.Object) == "disabled"
}

// maxGrowth bounds the text that variables add to one object.
const maxGrowth = 16 << 20

// A substitution is the origin of an object whose variables were replaced.
type substitution struct {
	Set
	before *source.Document
	// uses has each changed value, and oldKeys each changed key, by its new path.
	uses             map[string]use
	oldKeys          map[string]string
	unknown, guessed []diag.Path
	growth           int
	fault            *diag.Finding
}

// A use is a string with variables.
type use struct {
	names         []string // of those that are set
	before, after string
}

// Substitute returns the object with the variables replaced. A string with one
// that is not set, and has no default, stays as it is. The fault is one that stops Flux.
func (s Set) Substitute(doc *source.Document) (*source.Document, *diag.Finding) {
	if IsDisabled(doc) || !hasDollar(doc.Object) {
		return doc, nil
	}
	o := &substitution{Set: s, before: doc, uses: map[string]use{}, oldKeys: map[string]string{}}
	object, _ := o.replace(nil, doc.Object).(map[string]any)
	derived := doc.Derive(object, o)
	derived.Rendered.Unknown, derived.Rendered.Guessed, derived.Rendered.IsLiteral = o.unknown, o.guessed, true
	return derived, o.fault
}

func hasDollar(value any) bool {
	switch value := value.(type) {
	case string:
		return strings.Contains(value, "$")
	case []any:
		return slices.ContainsFunc(value, hasDollar)
	case map[string]any:
		for key, child := range value {
			if hasDollar(key) || hasDollar(child) {
				return true
			}
		}
	}
	return false
}

func (o *substitution) replace(at diag.Path, value any) any {
	if !hasDollar(value) {
		return value
	}
	switch value := value.(type) {
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = o.replace(at.Index(i), item)
		}
		return items
	case map[string]any:
		object := make(map[string]any, len(value))
		for _, key := range slices.Sorted(maps.Keys(value)) {
			name := key
			if hasDollar(key) {
				expanded, _ := o.expand(at.Key(key), key)
				name = trace.Spell(expanded)
				o.oldKeys[at.Key(name).String()] = key
			}
			object[name] = o.replace(at.Key(name), value[key])
		}
		return object
	}
	expanded, names := o.expand(at, trace.Spell(value))
	o.uses[at.String()] = use{names, trace.Spell(value), trace.Spell(expanded)}
	return expanded
}

// expand replaces the variables of one string. Flux does that in the object's
// YAML, which has quotes only where it needs them, so a number is no string afterwards.
func (o *substitution) expand(at diag.Path, text string) (value any, names []string) {
	written, _ := yaml.Marshal(map[string]string{"key": text}) // a string always encodes
	var isUnset, isUnknown bool
	expanded, err := envsubst.Eval(string(written), func(name string) (string, bool) {
		variable, isSet := o.Values[name]
		isUnset, isUnknown = isUnset || !isSet, isUnknown || !IsKnown(variable.Text())
		if isSet {
			names = append(names, name)
		}
		o.growth += len(variable.Text())
		if o.growth > maxGrowth {
			return "", true
		}
		return strings.ReplaceAll(variable.Text(), "\n", ""), isSet
	})
	switch {
	case o.growth > maxGrowth:
		o.fail(at, diag.Errorf(diag.Limit, nil, "variables add more than %d MiB to this object", maxGrowth>>20), nil)
		return text, nil
	case err != nil && !isUnset && o.IsComplete && len(o.Values) > 0:
		fault := diag.Errorf(diag.RenderFault, nil, "Flux cannot read the variables in this string: %v", err)
		o.fail(at, fault.WithRepair("write $${ for a literal ${, or annotate the object with %s: disabled", switchKey), nil)
		return text, nil
	case err != nil || isUnknown:
		o.unknown = append(o.unknown, at)
		return text, nil
	case isUnset && !o.IsComplete:
		o.guessed = append(o.guessed, at)
	}
	if expanded == string(written) {
		return text, nil
	}
	parsed, err := source.DecodeValue([]byte(expanded), source.YAML)
	if err != nil {
		o.fail(at, diag.Errorf(diag.RenderFault, nil, "the object is no YAML once Flux has replaced %s", Find(text)).WithRepair("put quotes into the variable's value"), names)
		return text, nil
	}
	return trace.New(parsed, nil).Get("key").Data, names
}

func (o *substitution) fail(at diag.Path, fault diag.Finding, names []string) {
	if o.fault != nil {
		return
	}
	trail := o.before.Trace(source.Query{Path: o.oldPath(at)})
	if len(names) == 1 {
		trail = o.traceVariable(names[0], trail)
	}
	o.fault = new(trace.Placed(fault, trail))
}

func (o *substitution) oldPath(path diag.Path) diag.Path {
	old := slices.Clone(path)
	for i := range path {
		if key, isChanged := o.oldKeys[path[:i+1].String()]; isChanged {
			old[i].Key = key
		}
	}
	return old
}

func (o *substitution) Trace(q source.Query) source.Trail {
	path := q.Path
	q.Path = o.oldPath(path)
	for length := len(path); length > 0; length-- {
		u, isChanged := o.uses[path[:length].String()]
		if !isChanged || u.before == u.after || q.Anchor == diag.AtKey && length == len(path) {
			continue
		}
		used := o.before.Trace(source.Query{Path: q.Path[:length]})
		used.IsVerbatim = false
		for _, name := range u.names {
			text := o.Values[name].Text()
			isWhole := len(u.names) == 1 && Find(u.before) == u.before && (text != "" || u.after == "")
			if isWhole || trace.IsToBlame(q, u.after, text) {
				return o.traceVariable(name, used)
			}
		}
		return used
	}
	trail := o.before.Trace(q)
	trail.IsVerbatim = trail.IsVerbatim && slices.Equal(path, q.Path)
	return trail
}

func (o *substitution) traceVariable(name string, used source.Trail) source.Trail {
	trail := o.Values[name].Trail()
	if trail.File == "" {
		return used
	}
	trail.Rank += trace.RankOfVariables
	trail.IsVerbatim = false // other objects may need it as it is
	return trail.Through(used, "the variable "+name+" is used here")
}
