package outline

import "github.com/crdsmith/crdsmith/internal/diag"

// A bracket is an open { or [.
type bracket struct {
	node   *Node
	isList bool
	entry  *Node // since the last comma, or nil
}

// flow reads from a bracket to its end, or to a line that is not indented enough. It returns the offset of the next line.
func (r *reader) flow(owner level, at int) int {
	var open []bracket
	for {
		switch {
		case r.is(at, "{["):
			node := owner.node
			if len(open) > 0 {
				node = open[len(open)-1].value(at)
			}
			open, at = append(open, bracket{node: node, isList: r.is(at, "[")}), at+1
		case r.is(at, "}]"):
			if open, at = open[:len(open)-1], at+1; len(open) == 0 {
				return r.nextLine(at)
			}
		case r.is(at, ","):
			open[len(open)-1].entry, at = nil, at+1
		case at >= len(r.text) || r.is(at, "\r\n#"):
			next := r.nextLine(at)
			if next > len(r.text) {
				return next
			}
			content := r.skipBlanks(next)
			if content-next <= owner.indent && !r.isBlank(content) && !r.is(content, "}]") {
				return next
			}
			at = next
		}
		at = r.token(&open[len(open)-1], at)
	}
}

// value returns the node that a value at an offset belongs to.
func (b *bracket) value(at int) *Node {
	if b.entry == nil {
		b.entry = b.node.add(diag.Step{IsIndex: b.isList}, at)
	}
	return b.entry
}

// token reads blanks, and then a key with its value or a scalar. It stops at the next punctuation.
func (r *reader) token(b *bracket, from int) int {
	for {
		start := r.skipBlanks(from)
		end, isKey := r.scalar(start, ",{}[]")
		after := r.skipBlanks(end)
		var isReached bool
		switch {
		case isKey && b.entry == nil && !b.isList:
			b.entry = b.node.add(diag.Step{Key: r.unquoted(start, end)}, start)
			isReached = r.reach(start, end, b.entry, OnKey, start, end)
		case b.entry == nil && !b.isList:
			isReached = r.reach(from, after, b.node, Below, start, end)
		case start < end || b.entry == nil && from <= r.offset && r.offset <= after:
			b.value(start).Value = r.unquoted(start, end)
			isReached = r.reach(from, end, b.entry, OnValue, start, end)
		case b.entry != nil && b.entry.Value == "" && b.entry.Children == nil:
			isReached = r.reach(from, after, b.entry, OnValue, start, end)
		}
		r.InBrackets = r.InBrackets || isReached
		if from = after; isKey {
			from++
		} else if from >= len(r.text) || r.is(from, ",{}[]\r\n#") {
			return from
		}
	}
}
