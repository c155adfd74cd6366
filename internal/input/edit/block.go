package edit

import (
	"strings"

	yaml3 "go.yaml.in/yaml/v3"
)

func spaces(count int) string { return strings.Repeat(" ", max(count, 0)) }

// shift moves whole lines right or left.
func shift(text string, by int) string {
	if by == 0 {
		return text
	}
	lines := strings.Split(text, newline)
	for i, line := range lines {
		if line != "" && line != otherBreak {
			indent := len(line) - len(strings.TrimLeft(line, " "))
			lines[i] = spaces(indent+by) + line[indent:]
		}
	}
	return strings.Join(lines, newline)
}

// block writes the entries of a mapping or list in block style, as whole lines
// at the node's old indentation.
func (w *writer) block(n *node, value any) string {
	fields, isMap := value.(object)
	column := n.entries[0].column
	var pieces []string
	for _, s := range w.slots(n, value) {
		var piece string
		switch {
		case s.removed:
			for _, comment := range w.commentsOf(s.from, s.from.head, s.from.end) {
				piece += spaces(column) + comment + newline
			}
			if !w.moved[s.from.value] {
				_, blank := cutBlankLines(w.old(s.from.line, s.from.end))
				piece += blank
			}
		case s.raw:
			piece = w.prefix(s.from) + w.old(s.from.line+column, s.from.end)
		case s.from != nil:
			piece = w.entry(s.from, s.name, s.value)
		case isMap:
			piece = w.newField(fields, s.name, column)
		default:
			piece = w.newItem(s.value, column)
		}
		if last := len(pieces) - 1; s.from == nil && last >= 0 {
			// Blank lines separate what follows, so a new entry goes before them.
			var blank string
			pieces[last], blank = cutBlankLines(pieces[last])
			piece += blank
		}
		pieces = append(pieces, piece)
	}
	return strings.Join(pieces, "")
}

func cutBlankLines(text string) (content, blank string) {
	content = strings.TrimRight(text, otherBreak+newline)
	if content == "" || content == text || strings.Contains(text, "|+") || strings.Contains(text, ">+") {
		return text, ""
	}
	end := len(content) + strings.Index(text[len(content):], newline) + len(newline)
	return text[:end], text[end:]
}

// prefix returns an entry's comments and indentation. Any dashes before it on its
// line become spaces: the enclosing lists write their own.
func (w *writer) prefix(e *entry) string { return w.old(e.head, e.line) + spaces(e.column) }

// entry writes an old entry with a value, and for a mapping a name, that may be new.
func (w *writer) entry(e *entry, name string, value any) string {
	start, n := e.line+e.column, e.value
	label := "-"
	afterLabel := start + len("-")
	if e.key != nil {
		afterLabel = w.skipFiller(e.key.end, "") + len(":")
		label = w.old(start, afterLabel)
		if name != e.name {
			label = w.scalar(name, e.key) + ":"
		}
	}
	head := w.prefix(e) + label
	_, isMap := value.(object)
	isScalar := Identify(value) == Identity{} && !isMap
	reusable := w.canReuse(n, value)
	staysInline := isScalar || reusable && (len(n.entries) > 0 || isEmpty(value))
	switch {
	case w.keepsAlias(n, value):
		return head + w.old(afterLabel, e.end)
	case reusable && n.Kind == yaml3.ScalarNode:
		return head + w.withAnchor(n, value, w.old(afterLabel, e.end))
	case reusable && n.isBlock() && n.entries[0].line == e.line:
		return w.old(e.head, e.line) + withDash(w.block(n, value), e.column)
	case reusable && n.isBlock():
		return head + w.withAnchor(n, value, w.old(afterLabel, n.entries[0].head)) + w.block(n, value)
	case n.end > n.start && staysInline:
		return head + w.old(afterLabel, n.start) + w.inline(n, value) + w.old(n.end, e.end)
	}
	// The value is written anew, below the comments that the old one had.
	var text string
	for _, comment := range w.commentsOf(e, e.line, e.end) {
		text += spaces(e.column) + comment + newline
	}
	if e.key == nil {
		return w.old(e.head, e.line) + text + w.newItem(value, e.column)
	}
	return w.old(e.head, e.line) + text + spaces(e.column) + label + w.newValue(value, e.column, "")
}

func isEmpty(value any) bool {
	fields, _ := value.(object)
	items, _ := value.([]any)
	return len(fields)+len(items) == 0
}

// withDash makes the lines of a block an item of a list.
func withDash(block string, column int) string {
	lines := strings.SplitAfter(block, newline)
	for i, line := range lines {
		if content := strings.TrimLeft(line, " "+otherBreak); content != newline && !strings.HasPrefix(content, "#") {
			lines[i] = line[:column] + "-" + line[column+1:]
			break
		}
	}
	return strings.Join(lines, "")
}

func (w *writer) newField(in object, name string, column int) string {
	value := in[name]
	if origin := w.origins[Identify(value)]; origin != nil && origin.holder != nil && origin.holder.key != nil && origin.holder.end > 0 {
		text, _ := cutBlankLines(w.entry(origin.holder, name, value))
		return shift(text, column-origin.holder.column)
	}
	label := spaces(column) + w.scalar(name, nil) + ":"
	if text, isText := value.(string); isText && w.blockScalars[text] != nil {
		return label + " " + w.blockScalar(w.blockScalars[text], column)
	}
	comment := w.comments[field{Identify(in), name}]
	e := w.entryOf(in, name)
	isUnchanged := e != nil && e.value.Kind == yaml3.ScalarNode && e.value.old == value
	if isUnchanged && comment == "" {
		// An entry that came from a << keeps its comment, which HasComment may look for.
		return label + w.newValue(value, column, w.commentAfter(e))
	}
	return label + w.newValue(value, column, comment)
}

// blockScalar returns the text of an entry's | or > scalar, for a key at the column.
func (w *writer) blockScalar(e *entry, column int) string {
	header, body, _ := strings.Cut(w.old(e.value.start, e.end), newline)
	header, _, _ = strings.Cut(header, " ")
	var text string
	for _, line := range strings.SplitAfter(body, newline) {
		if strings.Trim(line, " "+otherBreak+newline) != "" && !strings.HasPrefix(line, spaces(e.column+1)) {
			break // a comment below it
		}
		text += line
	}
	text, _ = cutBlankLines(header + newline + shift(text, column-e.column))
	return text
}

func (w *writer) newItem(value any, column int) string {
	if text := w.newBlock(value, column+len("- ")); text != "" {
		return withDash(text, column)
	}
	return spaces(column) + "-" + w.newValue(value, column, "")
}

// newValue writes what follows a colon or dash at the column, through the end of the line.
func (w *writer) newValue(value any, column int, comment string) string {
	step := w.step
	if _, isList := value.([]any); isList {
		step = w.listStep
	}
	if text := w.newBlock(value, column+step); text != "" {
		return newline + text
	}
	if comment != "" {
		comment = " # " + comment
	}
	return " " + w.newInline(value, spaces(column)) + comment + newline
}

// newBlock writes a value as lines at the column, or returns "" for one that
// belongs on the line of its key.
func (w *writer) newBlock(value any, column int) string {
	origin := w.origins[Identify(value)]
	switch {
	case isEmpty(value), origin != nil && len(origin.entries) > 0 && origin.inFlow:
		return ""
	case origin != nil && origin.isBlock():
		text, _ := cutBlankLines(w.block(origin, value))
		return shift(text, column-origin.entries[0].column)
	}
	var text strings.Builder
	fields, _ := value.(object)
	for _, name := range ordered(fields) {
		text.WriteString(w.newField(fields, name, column))
	}
	items, _ := value.([]any)
	for _, item := range items {
		text.WriteString(w.newItem(item, column))
	}
	return text.String()
}
