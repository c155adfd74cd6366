package outline

import (
	"bytes"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// A level is an open node, with the column of its key or dash.
type level struct {
	node   *Node
	indent int
}

// depthAt returns how many levels stay open for something at a column. A list may be as deep as its key.
func (r *reader) depthAt(column int, isItem bool) int {
	depth := len(r.open)
	for ; depth > 1; depth-- {
		top := r.open[depth-1]
		if top.indent < column || top.indent == column && isItem && !top.node.Step.IsIndex {
			break
		}
	}
	return depth
}

func (r *reader) push(step diag.Step, at, column int) *Node {
	r.open = r.open[:r.depthAt(column, step.IsIndex)]
	node := r.open[len(r.open)-1].node.add(step, at)
	r.open = append(r.open, level{node, column})
	return node
}

// line reads the line at an offset with those that belong to it, and returns the offset of the next.
func (r *reader) line(start int) int {
	at, end := r.skipBlanks(start), r.lineEnd(start)
	if at == end {
		if start <= r.offset && r.offset <= end {
			r.below(start, end, r.offset-start, r.offset, r.offset)
		}
		return r.nextLine(start)
	}
	if r.is(at, "#") || r.isAction(at) {
		return r.nextLine(start)
	}
	from := at
	for r.is(at, "-") && r.isBlank(at+1) {
		r.push(diag.Step{IsIndex: true}, at, at-start)
		from, at = at+2, r.skipBlanks(at+1)
	}
	owner := r.open[r.depthAt(at-start, false)-1]
	if r.is(at, "{[|>") {
		return r.value(owner, at, at)
	}
	keyEnd, isKey := r.scalar(at, "")
	if !isKey {
		r.below(from, keyEnd, at-start, at, keyEnd)
		if at == end {
			r.below(from, end, at-start, r.offset, r.offset)
		}
		if owner.node.Step.IsIndex && owner.node.Children == nil {
			owner.node.Value = r.unquoted(at, keyEnd)
		}
		return r.nextLine(start)
	}
	node := r.push(diag.Step{Key: r.unquoted(at, keyEnd)}, at, at-start)
	r.reach(at, keyEnd, node, OnKey, at, keyEnd)
	afterColon := r.skipBlanks(keyEnd) + 1
	return r.value(r.open[len(r.open)-1], afterColon, r.skipBlanks(afterColon))
}

func (r *reader) isAction(at int) bool { return bytes.HasPrefix(r.text[at:], []byte("{{")) }

// below notes a cursor on a word or blank at a column, which continues a scalar if its owner has one.
func (r *reader) below(from, to, column, start, end int) {
	owner, place := r.open[r.depthAt(column, false)-1].node, Below
	if owner.Value != "" {
		place = InText
	}
	r.reach(from, to, owner, place, start, end)
}

// value reads what follows a key or dash, from an offset. The value starts at another.
func (r *reader) value(owner level, from, at int) int {
	for r.is(at, "&!") { // an anchor or a tag
		for !r.isBlank(at) {
			at++
		}
		at = r.skipBlanks(at)
		from = at
	}
	switch {
	case r.is(at, "|>"):
		return r.blockScalar(owner, at)
	case r.is(at, "{[") && !r.isAction(at):
		return r.flow(owner, at)
	}
	end, hasColon := r.scalar(at, "")
	if hasColon {
		end = r.lineEnd(at)
	}
	owner.node.Value = r.unquoted(at, end)
	r.reach(from, end, owner.node, OnValue, at, end)
	return r.nextLine(at)
}

func (r *reader) blockScalar(owner level, header int) int {
	start := r.nextLine(header)
	at, end := start, start
	for ; at <= len(r.text); at = r.nextLine(at) {
		content := r.skipBlanks(at)
		isInside := content-at > owner.indent
		if !isInside && content != r.lineEnd(at) {
			break
		}
		if isInside {
			end = r.lineEnd(at)
		}
	}
	owner.node.Value = "|"
	if end == start {
		return start
	}
	r.reach(start, end, owner.node, InText, start, end)
	return r.nextLine(end)
}
