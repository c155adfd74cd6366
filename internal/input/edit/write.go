package edit

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	yaml3 "go.yaml.in/yaml/v3"
)

// newline stands for the file's own line break until the text is complete.
// YAML cannot hold this character.
const newline = "\x00"

// otherBreak precedes a newline that was not the file's usual one, in a file with both.
const otherBreak = "\x01"

// A writer puts together the new text from pieces of the old.
type writer struct {
	*Editor
	// anchors holds the value of each anchor that has been written.
	anchors map[string]any
	// moved holds the nodes that the new value still has somewhere.
	moved map[*node]bool
	// blockScalars finds the text of a | or > scalar that has moved, since a string has no identity.
	blockScalars map[string]*entry
	// commentLines holds each line of comment, to tell one from a # in a scalar.
	commentLines map[string]bool
	// How far the file indents mappings and lists. New text does the same.
	step, listStep int
}

func newWriter(e *Editor) *writer {
	w := &writer{
		Editor:       e,
		anchors:      map[string]any{},
		moved:        map[*node]bool{},
		blockScalars: map[string]*entry{},
		commentLines: map[string]bool{},
		step:         2,
	}
	for parsed := range e.nodes {
		for line := range strings.Lines(parsed.HeadComment + "\n" + parsed.LineComment + "\n" + parsed.FootComment) {
			w.commentLines[strings.TrimSpace(line)] = true
		}
	}
	w.markKept(e.value)
	var sawMap, sawList bool
	var inspect func(n *node)
	inspect = func(n *node) {
		for _, entry := range n.entries {
			child := entry.value
			if entry.key != nil && child.isBlock() {
				if step := child.entries[0].column - entry.column; child.Kind == yaml3.MappingNode && !sawMap {
					w.step, sawMap = step, true
				} else if child.Kind == yaml3.SequenceNode && !sawList {
					w.listStep, sawList = step, true
				}
			}
			isBareBlockScalar := child.isBlockScalar() && w.afterProperties(child.start) == child.start
			if entry.key != nil && isBareBlockScalar && strings.ContainsAny(child.Value, " \n") {
				w.blockScalars[child.Value] = entry
			}
			inspect(entry.value)
		}
	}
	inspect(e.root)
	return w
}

func (w *writer) markKept(value any) {
	// What was empty, or has become so, is written anew and takes no comments along.
	if origin := w.origins[Identify(value)]; origin != nil && len(origin.entries) > 0 && !isEmpty(value) {
		w.moved[origin] = true
	}
	fields, _ := value.(object)
	for _, child := range fields {
		w.markKept(child)
	}
	items, _ := value.([]any)
	for _, item := range items {
		w.markKept(item)
	}
}

// old returns a piece of the old text.
func (w *writer) old(from, to int) string {
	if w.newline == "\n" {
		return fromLF.Replace(w.text[from:to])
	}
	return fromCRLF.Replace(w.text[from:to])
}

var (
	fromLF   = strings.NewReplacer("\r\n", otherBreak+newline, "\n", newline)
	fromCRLF = strings.NewReplacer("\r\n", newline, "\n", otherBreak+newline)
)

// withLineBreaks gives a complete text its real line breaks.
func (w *writer) withLineBreaks(text string) string {
	other := "\n"
	if w.newline == other {
		other = "\r\n"
	}
	return strings.NewReplacer(otherBreak+newline, other, newline, w.newline).Replace(text)
}

func (w *writer) document() string {
	if w.root.isBlock() {
		first := w.root.entries[0]
		last := w.root.entries[len(w.root.entries)-1]
		return w.old(0, first.head) + w.block(w.root, w.value) + w.old(last.end, len(w.text))
	}
	return w.old(0, w.root.start) + w.inline(w.root, w.value) + w.old(w.root.end, len(w.text))
}

// A slot is one entry of a mapping or list as it will be written.
type slot struct {
	from    *entry // the old entry in this place, or nil for a new one
	name    string
	value   any
	isItem  bool
	removed bool
	raw     bool // keep the old text as it is
}

// canReuse reports whether a node's text can be edited into the value.
func (w *writer) canReuse(n *node, value any) bool {
	if origin := w.origins[Identify(value)]; origin != nil && origin != n {
		return false
	}
	switch value := value.(type) {
	case object:
		return n.Kind == yaml3.MappingNode && (len(value) > 0 || n.inFlow)
	case []any:
		return n.Kind == yaml3.SequenceNode && (len(value) > 0 || n.inFlow)
	}
	return n.Kind == yaml3.ScalarNode && n.old == value
}

// keepsAlias reports whether an alias still stands for the value.
func (w *writer) keepsAlias(n *node, value any) bool {
	anchored, written := w.anchors[n.Value]
	return n.Kind == yaml3.AliasNode && written && reflect.DeepEqual(anchored, value)
}

// withAnchor returns a node's text up to its content. A copy loses the anchor,
// since some parsers refuse one that appears twice.
func (w *writer) withAnchor(n *node, value any, prefix string) string {
	if _, repeated := w.anchors[n.Anchor]; repeated {
		return strings.Replace(strings.Replace(prefix, "&"+n.Anchor+" ", "", 1), " &"+n.Anchor, "", 1)
	}
	if n.Anchor != "" {
		w.anchors[n.Anchor] = value
	}
	return prefix
}

func (w *writer) slots(n *node, value any) []slot {
	if items, isList := value.([]any); isList {
		return w.itemSlots(n, items)
	}
	return w.fieldSlots(n, value.(object))
}

func (w *writer) itemSlots(n *node, items []any) (slots []slot) {
	sameLength := len(items) == len(n.entries)
	for _, e := range n.entries {
		if len(items) > 0 && (sameLength || w.canReuse(e.value, items[0]) || e.value.Kind == yaml3.AliasNode) {
			slots = append(slots, slot{from: e, value: items[0]})
			items = items[1:]
		} else {
			slots = append(slots, slot{from: e, removed: true})
		}
	}
	for _, item := range items {
		slots = append(slots, slot{value: item, isItem: true})
	}
	return slots
}

func (w *writer) fieldSlots(n *node, fields object) (slots []slot) {
	added := maps.Clone(fields)
	merges := false
	for _, e := range n.entries {
		value, kept := fields[e.name]
		if e.isMerge() {
			kept = w.keepsMerge(e, fields, added)
			merges = merges || kept
		}
		// Of a repeated key only the last counts. The earlier ones stay or go with it.
		slots = append(slots, slot{from: e, name: e.name, value: value, removed: !kept, raw: kept && e != n.last(e.name)})
		delete(added, e.name)
	}
	for _, name := range ordered(added) {
		s := slot{name: name, value: added[name]}
		if i := slices.IndexFunc(slots, func(old slot) bool { return old.removed && w.replaces(old.from, s) }); i >= 0 && !merges {
			if w.canReuse(slots[i].from.value, s.value) {
				s.from = slots[i].from
				slots = slices.Delete(slots, i, i+1)
			}
			slots = slices.Insert(slots, i, s)
			delete(added, name)
		}
	}
	for _, name := range ordered(added) {
		s := slot{name: name, value: added[name]}
		at := len(slots)
		if Identify(s.value) == (Identity{}) && !merges {
			// A scalar goes before the nested entries, where it is easier to see.
			at = slices.IndexFunc(append(slots, slot{}), func(old slot) bool { return old.name == "" || Identify(old.value) != Identity{} })
		}
		slots = slices.Insert(slots, at, s)
	}
	return slots
}

// replaces reports whether a new entry takes the place of a removed one.
func (w *writer) replaces(old *entry, s slot) bool {
	isRespelt := old.value.Kind == yaml3.ScalarNode && strings.EqualFold(old.name, s.name)
	hasSameValue := w.origins[Identify(s.value)] == old.value
	isPlural := old.name+"s" == s.name // as when version becomes versions
	return isRespelt || hasSameValue || isPlural
}

// keepsMerge reports whether all that a << brings in is still wanted, and takes
// what it supplies out of added.
func (w *writer) keepsMerge(e *entry, fields, added object) bool {
	merged, isWritten := w.anchors[e.value.Value].(object)
	if e.value.Kind != yaml3.AliasNode || !isWritten {
		return false
	}
	for name := range merged {
		if _, wanted := fields[name]; !wanted {
			return false
		}
	}
	maps.DeleteFunc(added, func(name string, value any) bool {
		supplied, found := merged[name]
		return found && reflect.DeepEqual(supplied, value)
	})
	return true
}

// ordered sorts new keys as people write them: name and type, other scalars,
// and then what is nested.
func ordered(fields object) []string {
	rank := func(name string) int {
		switch {
		case Identify(fields[name]) != Identity{}:
			return 2
		case name == "name" || name == "type":
			return 0
		}
		return 1
	}
	return slices.SortedFunc(maps.Keys(fields), func(a, b string) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a, b)) })
}

// commentsOf returns the comments in a removed entry, so that they outlive it.
func (w *writer) commentsOf(e *entry, from, to int) (comments []string) {
	// The parser may attach a comment to a neighbouring node, so search the text.
	// It gives those that end a document to no node, but below an empty value a line with a # can only be one.
	hasNoText := len(e.value.entries) == 0 && (e.value.Kind != yaml3.ScalarNode || e.value.Tag == "!!null")
	upTo := func(end int) {
		for line := range strings.Lines(w.text[from:max(from, end)]) {
			for i, c := range line {
				if c == '#' && (w.commentLines[strings.TrimSpace(line[i:])] || hasNoText && strings.TrimSpace(line[:i]) == "") {
					comments = append(comments, strings.TrimSpace(line[i:]))
					break
				}
			}
		}
	}
	skip := func(start, end int) {
		upTo(start)
		from = max(from, min(end, to))
	}
	var visit func(e *entry)
	visit = func(e *entry) {
		switch {
		case w.moved[e.value] && e.end > 0:
			skip(e.head, e.end)
		case w.moved[e.value]:
			skip(e.value.start, e.value.end)
		case e.dropsComment && w.commentAfter(e) != "":
			skip(e.value.end, w.lineEnd(e.value.end))
		default:
			for _, child := range e.value.entries {
				visit(child)
			}
		}
	}
	visit(e)
	upTo(to)
	return comments
}
