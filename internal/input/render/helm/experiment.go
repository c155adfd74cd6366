package helm

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/render/trace"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

// Which value an action wrote is found by experiment: change a value that
// looks the same, render again, and see whether the output follows.

// maxExperiments bounds the renderings for one trace.
const maxExperiments = 10

// An outcome says what the experiments showed.
type outcome int

const (
	notAValue outcome = iota
	confirmed
	changed // the template takes a value, and makes the fault of it
	unclear
)

// A candidate is a value that may have been written.
type candidate struct {
	path  diag.Path
	value any
	score int
}

// What an experiment puts in place of a value.
const (
	probeText   = "crdsmithprobe"
	probeNumber = 54321.0
)

func (o *origin) findInValues(q source.Query, final any, at diag.Position, action string) (source.Trail, outcome) {
	line := strings.TrimSpace(at.Excerpt.Before + at.Excerpt.Marked + at.Excerpt.After)
	candidates := o.candidates(q, final, at.Excerpt.Marked, line, action)
	result := notAValue
	var used source.Trail
	for i, c := range candidates {
		if i == maxExperiments {
			return used, cmp.Or(result, unclear)
		}
		if isYAML(c.value, line) && !sameJSON(c.value, final) {
			if trail, found := o.traceLine(c, line, at.Line); found {
				return trail, confirmed
			}
			continue
		}
		if !o.follows(q, c, action) {
			continue
		}
		trail, found := o.traceValue(source.Query{Path: c.path, Anchor: q.Anchor, IsAboutType: q.IsAboutType})
		if !found {
			return trail, unclear
		}
		text := trace.Spell(c.value)
		isWhole := q.Anchor == diag.AtKey || text == trace.Spell(final)
		switch {
		case isWhole && (!q.IsAboutType || trace.SameType(c.value, final)):
			return trail, confirmed
		case !isWhole && trace.IsToBlame(q, trace.Spell(final), text):
			trail.IsVerbatim = false
			return trail, confirmed
		}
		used, result = trail, changed
	}
	return used, result
}

// candidates returns the values that look like what was written, the likeliest first.
func (o *origin) candidates(q source.Query, final any, typed, line, action string) (found []candidate) {
	consider := func(path diag.Path, value any) {
		text := trace.Spell(value)
		c := candidate{path: path, value: value}
		switch {
		case isYAML(value, line):
			c.score = 1
		case q.Anchor == diag.AtKey && path.Last() == q.Path.Last():
		case q.Anchor == diag.AtKey:
			return
		case trace.IsScalar(final) && text != "" && (strings.Contains(trace.Spell(final), text) || text == typed):
		case !trace.SameType(value, final) || !sameJSON(value, final):
			return
		}
		if trace.IsScalar(value) && text == trace.Spell(final) {
			c.score += 2
		}
		for i := range path {
			if path[i].Key != "" && strings.Contains(action, path[i].Key) {
				c.score += 2
			}
		}
		for i := 1; i <= min(len(path), len(q.Path)) && path[len(path)-i] == q.Path[len(q.Path)-i]; i++ {
			c.score += 2
		}
		found = append(found, c)
	}
	diag.Walk(o.values, consider)
	slices.SortStableFunc(found, func(a, b candidate) int { return b.score - a.score })
	return found
}

// isYAML reports whether a value is a text of several lines, of which one was written.
func isYAML(value any, line string) bool {
	text, _ := value.(string)
	return line != "" && strings.Contains(text, "\n") && strings.Count(text, line) == 1
}

func sameJSON(a, b any) bool {
	x, _ := json.Marshal(a) // JSON values always encode
	y, _ := json.Marshal(b)
	return string(x) == string(y)
}

// follows reports whether the output changes with a candidate.
func (o *origin) follows(q source.Query, c candidate, action string) bool {
	path, outPath, probe := c.path, q.Path, probeFor(c.value)
	if q.Anchor == diag.AtKey {
		path, outPath = path.Parent(), outPath.Parent()
		parent, _ := path.In(o.values)
		object, _ := parent.(map[string]any)
		extended := maps.Clone(object)
		if extended == nil {
			return false
		}
		extended[probeText] = c.value
		probe = extended
	}
	docs := split(o.file.Name, o.outputWith(path, probe))
	if o.number >= len(docs) || docs[o.number].Object == nil {
		// The chart checks this value, or a condition hangs on it.
		return len(c.path) > 1 && strings.Contains(action, c.path.Dotted())
	}
	before, _ := outPath.In(o.written.Object)
	after, _ := outPath.In(docs[o.number].Object)
	switch probe := probe.(type) {
	case map[string]any:
		object, _ := after.(map[string]any)
		_, hasProbe := object[probeText]
		return hasProbe
	case []any:
		return sameJSON(after, probe)
	}
	return !sameJSON(before, after) && strings.Contains(strings.ToLower(trace.Spell(after)), trace.Spell(probe))
}

func probeFor(value any) any {
	switch value := value.(type) {
	case bool:
		return !value
	case float64, int64:
		return probeNumber
	case map[string]any:
		probe := map[string]any{probeText: probeText}
		maps.Copy(probe, value)
		return probe
	case []any:
		if len(value) > 0 {
			return append(slices.Clip(value), value[0])
		}
		return []any{probeText}
	}
	return probeText
}

// outputWith returns the template's output with one other value, or "".
func (o *origin) outputWith(path diag.Path, value any) string {
	values, _ := path.With(o.values, value).(map[string]any)
	outputs, _ := o.execute(o.newRun(0), values) // a failure confirms nothing
	return outputs[o.name]
}

// traceLine finds a line of the output in a value that holds YAML as text.
func (o *origin) traceLine(c candidate, line string, number int) (source.Trail, bool) {
	before, after, _ := strings.Cut(trace.Spell(c.value), line)
	lines := strings.Split(o.outputWith(c.path, before+line+" # "+probeText+after), "\n")
	trail, found := o.traceValue(source.Query{Path: c.path})
	if !found || number > len(lines) || !strings.Contains(lines[number-1], probeText) {
		return trail, false
	}
	if trail.Doc != nil {
		inBlock := trail.Doc.Chunk.Span(trail.Line+1+strings.Count(before, "\n"), 1, 0)
		if indent := strings.Index(inBlock.Excerpt.After, line); indent >= 0 {
			trail.Position, trail.Doc, trail.IsVerbatim = trail.Doc.Chunk.Span(inBlock.Line, indent+1, 1), nil, false
			return trail, true
		}
	}
	return trail.WithoutLine(), true
}
