package helm

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"text/template"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/engine"
)

// The limits of one rendering.
const (
	maxSteps = 2_000_000 // texts, actions and rounds of loops
	maxDepth = 1000      // of templates within templates
	maxValue = 32 << 20  // bytes of one string, or items of one list
	maxBytes = 256 << 20 // that all templates write, also for each other
)

// A run is one call of Helm's engine.
type run struct {
	ctx   context.Context
	sites []site
	// markedDepth is the depth of templates down to which output is marked.
	markedDepth int

	steps, depth, bytes int
	last                *site // that wrote output, or started a round of a loop
	// These say why the run failed, if it did.
	pastLimit  string
	isRequired bool   // "required" got no value
	hasFailed  bool   // the chart called "fail"
	lookedUpAt int    // the step, from 1, of the last call of "lookup"
	complaint  string // that the chart gave to either
}

func (r *run) render(c *chart.Chart, top common.Values) (map[string]string, error) {
	return engine.Engine{CustomTemplateFuncs: r.functions()}.RenderWithContext(r.ctx, c, top)
}

func (r *run) functions() template.FuncMap {
	functions := template.FuncMap{
		textFunc: r.text, valueFunc: r.value, assignFunc: r.assign, stepFunc: r.step, enterFunc: r.enter, leaveFunc: r.leave,
		tplFunc: func(text string) string {
			if !strings.Contains(text, "{{") {
				return text
			}
			return instrumented(text, func(site) int { return noSite })
		},
		"required": r.required,
		"lookup": func(_, _, _, _ string) (map[string]any, error) {
			r.lookedUpAt = r.steps + 1
			return map[string]any{}, nil
		},
		"fail": func(message string) (string, error) {
			r.hasFailed, r.complaint = true, message
			return "", errors.New(message)
		},
	}
	maps.Copy(functions, r.boundedFunctions())
	maps.Copy(functions, r.repeatableFunctions())
	return functions
}

func (r *run) required(message string, value any) (any, error) {
	if text, isText := value.(string); value == nil || isText && text == "" {
		r.isRequired, r.complaint = true, message
		return value, errors.New(message)
	}
	return value, nil
}

func (r *run) exceed(format string, args ...any) error {
	r.pastLimit = fmt.Sprintf(format, args...)
	return errors.New(r.pastLimit)
}

// count adds one step that writes so many bytes.
func (r *run) count(size int) error {
	r.steps++
	r.bytes += size
	switch {
	case r.steps > maxSteps:
		return r.exceed("takes more than %d steps", maxSteps)
	case r.bytes > maxBytes:
		return r.exceed("writes more than %d MiB", maxBytes>>20)
	}
	return r.fits(size)
}

func (r *run) fits(size int) error {
	if size > maxValue {
		return r.exceed("makes a value of more than %d MiB", maxValue>>20)
	}
	return r.ctx.Err()
}

func (r *run) step(id int) (string, error) {
	if id != noSite {
		r.last = &r.sites[id]
	}
	return "", r.count(0)
}

func (r *run) enter() (string, error) {
	r.depth++
	if r.depth > maxDepth {
		return "", r.exceed("nests templates more than %d deep", maxDepth)
	}
	return r.step(noSite)
}

func (r *run) leave() string {
	r.depth--
	return ""
}

func (r *run) isMarked(id int) bool {
	return id != noSite && r.depth <= r.markedDepth && (r.depth == 1 || r.sites[id].inYAML)
}

func (r *run) text(id int) (string, error) {
	if id == noSite {
		return "", nil
	}
	r.last = &r.sites[id]
	if r.isMarked(id) {
		return markText(id, r.last), r.count(0)
	}
	return r.last.text, r.count(len(r.last.text))
}

// value takes a reflect.Value, so that the template prints the same as without it.
func (r *run) value(id int, value reflect.Value) (reflect.Value, error) {
	if id != noSite {
		r.last = &r.sites[id]
	}
	if err := r.count(sizeOf(value, maxDepth, maxValue, true)); err != nil {
		return value, err
	}
	if r.isMarked(id) && value.IsValid() && value.Kind() != reflect.Struct {
		return reflect.ValueOf(markValue(id, fmt.Sprint(value))), nil
	}
	return value, nil
}

func (r *run) assign(value reflect.Value) (reflect.Value, error) {
	// A dictionary may hold itself, as long as it is not printed.
	return value, r.count(sizeOf(value, maxDepth, maxValue, false))
}

// sizeOf estimates the length of a printed value. It stops once that is past a budget.
func sizeOf(value reflect.Value, depth, budget int, entersMaps bool) (size int) {
	const item = 8
	switch kind := value.Kind(); {
	case depth == 0:
		return budget + 1
	case kind == reflect.Interface:
		return sizeOf(value.Elem(), depth, budget, entersMaps)
	case kind == reflect.String:
		return value.Len()
	case kind == reflect.Slice:
		for i := 0; i < value.Len() && size <= budget; i++ {
			size += item + sizeOf(value.Index(i), depth-1, budget-size, entersMaps)
		}
	case kind == reflect.Map && entersMaps:
		for entries := value.MapRange(); entries.Next() && size <= budget; {
			size += item + sizeOf(entries.Value(), depth-1, budget-size, entersMaps)
		}
	}
	return size
}
