package kustomize

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/utils"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/render/trace"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

// A setting is a value that a transformer writes into objects.
type setting struct {
	value  trace.Value
	key    string // that it is written under, or "" for any
	isPair bool   // it also gives that key
	isPart bool   // of a longer string
}

func (l *layer) addPairs(pairs trace.Value) {
	for _, key := range pairs.Keys() {
		l.settings = append(l.settings, setting{value: pairs.Get(key), key: key, isPair: true})
	}
}

func (l *layer) addImage(image trace.Value) {
	for _, key := range []string{"newName", "newTag", "tagSuffix", "digest"} {
		l.settings = append(l.settings, setting{value: image.Get(key), isPart: true})
	}
}

// addConfig notes what a built-in transformer with a configuration of its own writes.
func (l *layer) addConfig(config trace.Value) {
	l.addPairs(config.Get("labels"))
	l.addPairs(config.Get("annotations"))
	l.addImage(config.Get("imageTag"))
	l.settings = append(l.settings,
		setting{value: config.Get("metadata", "namespace")},
		setting{value: config.Get("prefix"), isPart: true},
		setting{value: config.Get("suffix"), isPart: true},
		setting{value: config.Get("value"), isPart: true},
		setting{value: config.Get("replica", "count")})
}

// traceSettings finds the last transformer that writes the value at a path.
func (o *origin) traceSettings(q source.Query) (source.Trail, bool) {
	value, exists := q.Path.In(o.object)
	if !exists {
		return source.Trail{}, false
	}
	final := trace.Spell(value)
	for _, l := range slices.Backward(o.plan.ordered) {
		if l.header.Kind != types.ComponentKind && !l.reaches(o.writers[0].layer) {
			continue
		}
		for _, replacement := range slices.Backward(l.replacements) {
			if trail, found := o.traceReplacement(replacement, q, value); found {
				return trail, true
			}
		}
		for _, s := range slices.Backward(l.settings) {
			text := s.value.Text()
			switch {
			case !s.value.Exists() || s.key != "" && s.key != q.Path.Last():
			case q.Anchor == diag.AtKey && s.isPair, q.Anchor != diag.AtKey && text == final && trace.IsScalar(value):
				return s.value.Trace(source.Query{Anchor: q.Anchor}), true
			case s.isPart && trace.IsToBlame(q, final, text):
				trail := s.value.Trail()
				trail.IsVerbatim = false
				return trail, true
			}
		}
	}
	return source.Trail{}, false
}

// traceReplacement follows a replacement that may have written at a path back to its source.
func (o *origin) traceReplacement(replacement trace.Value, q source.Query, final any) (source.Trail, bool) {
	target, below, found := o.targetOf(replacement, q.Path)
	if !found {
		return source.Trail{}, false
	}
	if q.Anchor == diag.AtKey && len(below) == 0 {
		trail := target.Trail()
		trail.IsVerbatim = false
		return trail, true
	}
	copied := replacement.Get("sourceValue")
	if !copied.Exists() {
		copied = o.sourceOf(replacement.Get("source"))
	}
	copied = copied.At(below)
	isWhole := copied.Exists() && isSame(copied.Data, final)
	if !isWhole && !trace.IsToBlame(q, trace.Spell(final), copied.Text()) {
		return source.Trail{}, false
	}
	trail := copied.Trace(source.Query{Anchor: q.Anchor})
	trail.IsVerbatim = false // other objects may need it as it is
	return trail.Through(target.Trail(), "copied by this replacement"), true
}

// targetOf returns the field path of a replacement that leads to a path or above it.
func (o *origin) targetOf(replacement trace.Value, path diag.Path) (target trace.Value, below diag.Path, found bool) {
	for _, t := range replacement.Get("targets").Items() {
		if kind := t.Get("select", "kind").Text(); kind != "" && kind != o.object["kind"] {
			continue
		}
		for _, field := range t.Get("fieldPaths").Items() {
			for _, reached := range pathsOf(o.object, nil, utils.SmarterPathSplitter(field.Text(), ".")) {
				if path.HasPrefix(reached) {
					return field, path[len(reached):], true
				}
			}
		}
	}
	return target, nil, false
}

// sourceOf returns the value that a replacement copies, as its document and patches wrote it.
func (o *origin) sourceOf(selector trace.Value) trace.Value {
	fields := utils.SmarterPathSplitter(cmp.Or(selector.Get("fieldPath").Text(), types.DefaultReplacementFieldPath), ".")
	for _, w := range o.plan.writers {
		var name string
		switch w.role {
		case resource:
			name = w.doc.Name()
			if kind := selector.Get("kind").Text(); kind != "" && kind != w.doc.Kind() {
				continue
			}
		case generator:
			name = w.value().Get("name").Text()
		default:
			continue
		}
		if wanted := selector.Get("name").Text(); wanted != "" && wanted != name {
			continue
		}
		object := o.builtFrom(w)
		for _, path := range pathsOf(object.Data, nil, fields) {
			return object.At(path)
		}
	}
	return trace.Value{}
}

// builtFrom returns the object that a writer began, with an origin that follows no further replacement.
func (o *origin) builtFrom(w *writer) trace.Value {
	for _, doc := range o.objects {
		if built, _ := doc.Rendered.Origin.(*origin); built != nil && len(built.writers) > 0 && built.writers[0] == w {
			return trace.New(built.object, unreplaced{built})
		}
	}
	if w.role == resource {
		return w.value() // it is local-config
	}
	return trace.Value{}
}

type unreplaced struct{ *origin }

func (u unreplaced) Trace(q source.Query) source.Trail {
	return u.trace(q, func() (source.Trail, bool) { return source.Trail{}, false })
}

// pathsOf returns the paths that a replacement's field path stands for: keys, indexes, * and [key=value].
func pathsOf(value any, at diag.Path, fields []string) (paths []diag.Path) {
	if len(fields) == 0 {
		return []diag.Path{at}
	}
	field := fields[0]
	switch value := value.(type) {
	case map[string]any:
		if child, found := value[field]; found {
			return pathsOf(child, at.Key(field), fields[1:])
		}
	case []any:
		key, wanted, isCondition := strings.Cut(strings.Trim(field, "[]"), "=")
		for i, item := range value {
			if field == "*" || field == strconv.Itoa(i) || isCondition && trace.New(item, nil).Get(key).Text() == wanted {
				paths = append(paths, pathsOf(item, at.Index(i), fields[1:])...)
			}
		}
	}
	return paths
}
