package edit

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"

	yaml3 "go.yaml.in/yaml/v3"

	"github.com/crdsmith/crdsmith/internal/input/source"
)

// indentAt returns the indentation of the line that holds an offset.
func (w *writer) indentAt(offset int) string {
	line := w.text[w.lineStart(offset):]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// inline writes a value in the place of a scalar or of a node in brackets.
func (w *writer) inline(n *node, value any) string {
	switch {
	case w.keepsAlias(n, value):
		return w.old(n.start, n.end)
	case w.canReuse(n, value) && n.Kind == yaml3.ScalarNode:
		return w.withAnchor(n, value, w.old(n.start, n.end))
	case w.canReuse(n, value) && (len(n.entries) > 0 || isEmpty(value)):
		return w.flow(n, value)
	case n.start == n.end:
		return " " + w.newInline(value, w.indentAt(n.start))
	}
	if text, isText := value.(string); isText {
		return w.scalar(text, n)
	}
	return w.newInline(value, w.indentAt(n.start))
}

func (e *entry) start() int {
	if e.key != nil {
		return e.key.start
	}
	return e.value.start
}

var trailingComment = regexp.MustCompile(`^(,?)[ \t]*#[^\x00]*\x00[ \t]*`)

// flow edits a mapping or list in brackets. Each old entry keeps the text that
// follows it, and only commas are added or taken away.
func (w *writer) flow(n *node, value any) string {
	if len(n.entries) == 0 {
		return w.withAnchor(n, value, w.old(n.start, n.end))
	}
	first := n.entries[0]
	last := n.entries[len(n.entries)-1]
	gap := " "
	indent := w.indentAt(first.start())
	if w.lineStart(first.start()) != w.lineStart(n.start) {
		gap = newline + indent
	} else {
		indent += spaces(w.step)
		if w.isCompact() {
			gap = ""
		}
	}
	after := map[*entry]string{}
	for i, e := range n.entries[1:] {
		after[n.entries[i]] = w.old(n.entries[i].value.end, e.start())
	}
	closing := w.old(last.value.end, n.end)
	if last.dropsComment {
		closing = trailingComment.ReplaceAllString(closing, "")
	}
	text := w.withAnchor(n, value, w.old(n.start, first.start()))
	var pending string // what separates the last entry written from the next
	var ending string  // what must follow it if it is the last
	fields, _ := value.(object)
	for _, s := range w.slots(n, value) {
		if s.removed {
			if filler := after[s.from]; strings.Contains(filler, "#") && !s.from.dropsComment {
				comments := strings.TrimLeft(strings.Replace(filler, ",", "", 1), " ")
				pending += comments
				ending += " " + comments
			}
			continue
		}
		text += pending + w.flowEntry(s, indent)
		pending, ending = ","+gap, ""
		if filler, found := after[s.from]; found {
			pending = filler
			if strings.Contains(filler, "#") {
				ending = strings.Replace(filler, ",", "", 1)
			}
		} else if trailing := trailingComment.FindString(closing); s.from == last && trailing != "" {
			pending = "," + strings.TrimPrefix(trailing, ",")
			ending = trailing
			closing = closing[len(trailing):]
		}
		if comment := w.comments[field{Identify(fields), s.name}]; comment != "" && s.from == nil && !w.chunk.IsJSON {
			ending = " # " + comment + newline + indent
			pending = "," + ending
		}
	}
	if rest, found := strings.CutPrefix(closing, ","); found && strings.HasPrefix(ending, " #") {
		ending, closing = ","+ending, strings.TrimLeft(rest, " ") // a trailing comma stays on its entry's line
		if strings.HasPrefix(closing, newline) {
			ending = strings.TrimSuffix(strings.TrimRight(ending, " "), newline)
		}
	}
	return text + ending + closing
}

func (w *writer) flowEntry(s slot, indent string) string {
	switch e := s.from; {
	case e == nil && s.isItem:
		return w.newInline(s.value, indent)
	case e == nil:
		return w.scalar(s.name, nil) + w.colon() + w.newInline(s.value, indent)
	case s.raw:
		return w.old(e.start(), e.value.end)
	case e.key == nil:
		return w.inline(e.value, s.value)
	case e.name != s.name:
		return w.scalar(s.name, e.key) + w.old(e.key.end, e.value.start) + w.inline(e.value, s.value)
	default:
		return w.old(e.key.start, e.value.start) + w.inline(e.value, s.value)
	}
}

// isCompact reports whether the text is JSON without spaces.
func (w *writer) isCompact() bool { return w.colon() == ":" }

func (w *writer) colon() string {
	if first := w.root.entries[0]; w.chunk.IsJSON {
		return w.old(first.key.end, first.value.start)
	}
	return ": "
}

// newInline writes a value in brackets, for a line with that indentation.
func (w *writer) newInline(value any, indent string) string {
	if origin := w.origins[Identify(value)]; origin != nil && origin.inFlow && len(origin.entries) > 0 {
		text := w.flow(origin, value)
		if w.chunk.IsJSON {
			return strings.ReplaceAll(text, newline+w.indentAt(origin.start), newline+indent)
		}
		return strings.ReplaceAll(text, newline, newline+spaces(len(indent)-len(w.indentAt(origin.start))))
	}
	inner := indent + spaces(w.step)
	opening := ""
	gap := " "
	closing := ""
	if first := w.root.entries[0]; w.chunk.IsJSON && w.lineStart(first.start()) != w.lineStart(w.root.start) {
		inner = indent + strings.TrimPrefix(w.indentAt(first.start()), w.indentAt(w.root.start))
		opening = newline + inner
		gap = newline + inner
		closing = newline + indent
	} else if w.isCompact() {
		gap = ""
	}
	var parts []string
	brackets := "[]"
	switch value := value.(type) {
	case string:
		return w.scalar(value, nil)
	case object:
		brackets = "{}"
		for _, name := range ordered(value) {
			part := w.flowEntry(slot{name: name, value: value[name]}, inner)
			if comment := w.comments[field{Identify(value), name}]; comment != "" && !w.chunk.IsJSON {
				part += " # " + comment + newline + inner
			}
			parts = append(parts, part)
		}
	case []any:
		for _, item := range value {
			parts = append(parts, w.newInline(item, inner))
		}
	default:
		return encodeJSON(value)
	}
	if len(parts) == 0 {
		return brackets
	}
	return brackets[:1] + opening + strings.Join(parts, ","+gap) + closing + brackets[1:]
}

var plainText = regexp.MustCompile(`^[A-Za-z_./$][\w./$ -]*[\w./]$|^[A-Za-z]$`)

// scalar writes a string on one line, quoted like the node that it replaces.
func (w *writer) scalar(text string, like *node) string {
	isPlain := plainText.MatchString(text) && source.ReadsAsItself(text)
	switch {
	case w.chunk.IsJSON, !isPlain, like != nil && like.Style&yaml3.DoubleQuotedStyle != 0:
		return encodeJSON(text)
	case like != nil && like.Style&yaml3.SingleQuotedStyle != 0:
		return "'" + text + "'"
	}
	return text
}

func encodeJSON(value any) string {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // decoded JSON values always encode
	return strings.TrimSuffix(text.String(), "\n")
}
