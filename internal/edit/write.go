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

// A writer puts together the new text from pieces of the old.
type writer struct {
	*Editor
	// anchors holds the value of each anchor that has been written.
	anchors map[string]any
	// moved holds the nodes that the new value still has somewhere.
	moved map[*node]bool
	// The file's own habits, for what is new.
	step, listStep int
}

func newWriter(e *Editor) *writer {
	w := &writer{Editor: e, anchors: map[string]any{}, moved: map[*node]bool{}, step: 2}
	w.noteKept(e.value)
	var sawMap, sawList bool
	var learn func(n *node)
	learn = func(n *node) {
		for _, entry := range n.entries {
			if child := entry.value; entry.key != nil && child.isBlock() {
				if step := child.entries[0].column - entry.column; child.Kind == yaml3.MappingNode && !sawMap {
					w.step, sawMap = step, true
				} else if child.Kind == yaml3.SequenceNode && !sawList {
					w.listStep, sawList = step, true
				}
			}
			learn(entry.value)
		}
	}
	learn(e.root)
	return w
}

func (w *writer) noteKept(value any) {
	w.moved[w.origins[Identify(value)]] = true
	fields, _ := value.(object)
	for _, child := range fields {
		w.noteKept(child)
	}
	items, _ := value.([]any)
	for _, item := range items {
		w.noteKept(item)
	}
}

// old returns a piece of the old text.
func (w *writer) old(from, to int) string {
	return strings.ReplaceAll(w.text[from:to], w.newline, newline)
}

func (w *writer) document() string {
	if w.root.isBlock() {
		first, last := w.root.entries[0], w.root.entries[len(w.root.entries)-1]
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

// fits reports whether a node's text can be edited into the value.
func (w *writer) fits(n *node, value any) bool {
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
func (w *writer) withAnchor(n *node, value any, lead string) string {
	if _, repeated := w.anchors[n.Anchor]; repeated {
		return strings.Replace(strings.Replace(lead, "&"+n.Anchor+" ", "", 1), " &"+n.Anchor, "", 1)
	}
	if n.Anchor != "" {
		w.anchors[n.Anchor] = value
	}
	return lead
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
		if len(items) > 0 && (sameLength || w.fits(e.value, items[0]) || e.value.Kind == yaml3.AliasNode) {
			slots, items = append(slots, slot{from: e, value: items[0]}), items[1:]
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
	added, merges := maps.Clone(fields), false
	for _, e := range n.entries {
		value, kept := fields[e.name]
		if e.isMerge() {
			kept = w.keepsMerge(e, fields, added)
			merges = merges || kept
		}
		// A key that a later one replaces does no harm, unless that one goes.
		slots = append(slots, slot{from: e, name: e.name, value: value, removed: !kept, raw: kept && e != n.last(e.name)})
		delete(added, e.name)
	}
	for _, name := range ordered(added) {
		s := slot{name: name, value: added[name]}
		if i := slices.IndexFunc(slots, func(old slot) bool { return old.removed && w.succeeds(old.from, s) }); i >= 0 && !merges {
			if w.fits(slots[i].from.value, s.value) {
				s.from = slots[i].from
				slots = slices.Delete(slots, i, i+1)
			}
			slots = slices.Insert(slots, i, s)
			delete(added, name)
		}
	}
	for _, name := range ordered(added) {
		s, at := slot{name: name, value: added[name]}, len(slots)
		if Identify(s.value) == (Identity{}) && !merges {
			// A short entry is lost to the eye after a long one.
			at = slices.IndexFunc(append(slots, slot{}), func(old slot) bool { return old.name == "" || Identify(old.value) != Identity{} })
		}
		slots = slices.Insert(slots, at, s)
	}
	return slots
}

// succeeds reports whether a new entry takes the place of a removed one.
func (w *writer) succeeds(old *entry, s slot) bool {
	if old.value.Kind == yaml3.ScalarNode && strings.EqualFold(old.name, s.name) || w.origins[Identify(s.value)] == old.value {
		return true
	}
	return old.name+"s" == s.name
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
	if w.moved[e.value] {
		return nil
	}
	text := w.text[from:to]
	var collect func(e *entry)
	collect = func(e *entry) {
		if w.moved[e.value] {
			return
		}
		for _, n := range []*node{e.key, e.value} {
			if n == nil {
				continue
			}
			all := n.HeadComment + "\n" + n.LineComment + "\n" + n.FootComment
			if e.dropsComment {
				all = n.HeadComment + "\n" + n.FootComment
			}
			for line := range strings.Lines(all) {
				if line = strings.TrimSpace(line); line != "" && strings.Contains(text, line) {
					comments = append(comments, line)
				}
			}
		}
		for _, child := range e.value.entries {
			collect(child)
		}
	}
	collect(e)
	return comments
}
