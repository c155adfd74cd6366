// Package outline reads the nesting of half-typed YAML or JSON, which no parser accepts, and says where a cursor is in it.
//
// It goes by indentation and brackets, and never fails. block.go reads lines, and flow.go what is in brackets.
package outline

import (
	"bytes"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// A Node is the root of a document, the entry of a key, or an item of a list.
type Node struct {
	Parent   *Node
	Step     diag.Step
	Children []*Node
	// Value is the first line of a scalar, without its quotes.
	Value string
	// Start is the offset of its key or dash.
	Start int
}

// Path leads from the root to the node.
func (n *Node) Path() (path diag.Path) {
	for ; n.Parent != nil; n = n.Parent {
		path = append(path, n.Step)
	}
	slices.Reverse(path)
	return path
}

// Child returns the entry of a key, or nil. n may be nil.
func (n *Node) Child(key string) *Node {
	if n == nil {
		return nil
	}
	for _, child := range n.Children {
		if child.Step == (diag.Step{Key: key}) {
			return child
		}
	}
	return nil
}

// Text returns the scalar of a key, or "".
func (n *Node) Text(key string) string {
	if child := n.Child(key); child != nil {
		return child.Value
	}
	return ""
}

func (n *Node) add(step diag.Step, start int) *Node {
	if step.IsIndex {
		step.Index = len(n.Children)
	}
	child := &Node{Parent: n, Step: step, Start: start}
	n.Children = append(n.Children, child)
	return child
}

// A Place is what a cursor is on.
type Place int

// The places.
const (
	// Nowhere is a comment, a line of a template, or the indentation before a key.
	Nowhere Place = iota
	// OnKey is the key of the node.
	OnKey
	// OnValue is after the node's key, on the same line.
	OnValue
	// Below is a word or a blank that may become a key of the node or, if the node is an item, its scalar.
	Below
	// InText is a later line of the node's scalar.
	InText
)

// A Cursor is an offset in a document.
type Cursor struct {
	Root, Node *Node
	Place      Place
	// Start and End bound the key or scalar at the cursor. In a block scalar they bound all of it.
	Start, End int
	InBrackets bool
	// DocumentStart and DocumentEnd bound the document.
	DocumentStart, DocumentEnd int
}

// At reads the document around an offset.
func At(text []byte, offset int) Cursor {
	start, end := len(text)-len(bytes.TrimPrefix(text, []byte("\ufeff"))), len(text)
	offset = max(offset, start)
	at := 0
	for line := range bytes.Lines(text) {
		if bytes.HasPrefix(line, []byte("---")) {
			if at > offset {
				end = at
				break
			}
			start = at + len(line)
		}
		at += len(line)
	}
	return Within(text, start, end, offset)
}

// Within reads a part of a text as one document.
func Within(text []byte, start, end, offset int) Cursor {
	root := &Node{Start: start}
	r := reader{text: text[:end], offset: offset, open: []level{{node: root, indent: -1}}}
	r.Cursor = Cursor{Root: root, Node: root, DocumentStart: start, DocumentEnd: end}
	for at := start; at <= end; {
		at = r.line(at)
	}
	return r.Cursor
}

// A reader fills in its Cursor when it passes the offset.
type reader struct {
	Cursor
	text   []byte
	offset int
	open   []level // the nodes that the next line may lie in
}

// reach notes the cursor if it lies between two offsets. The token there is from start to end.
func (r *reader) reach(from, to int, node *Node, place Place, start, end int) bool {
	if r.offset < from || r.offset > to || r.Place != Nowhere {
		return false
	}
	if r.offset < start {
		start, end = r.offset, r.offset
	}
	r.Node, r.Place, r.Start, r.End = node, place, start, max(end, r.offset)
	return true
}

// skipBlanks returns the offset after any spaces and tabs.
func (r *reader) skipBlanks(at int) int {
	for r.is(at, " \t") {
		at++
	}
	return at
}

func (r *reader) is(at int, set string) bool {
	return at < len(r.text) && strings.IndexByte(set, r.text[at]) >= 0
}

func (r *reader) isBlank(at int) bool { return at >= len(r.text) || r.is(at, " \t\r\n") }

// lineEnd returns the offset of the next line break.
func (r *reader) lineEnd(at int) int {
	if length := bytes.IndexAny(r.text[at:], "\r\n"); length >= 0 {
		return at + length
	}
	return len(r.text)
}

// nextLine returns the start of the next line, or one more than the text's length.
func (r *reader) nextLine(at int) int {
	at = r.lineEnd(at)
	if bytes.HasPrefix(r.text[at:], []byte("\r\n")) {
		at++
	}
	return at + 1
}

// scalar returns the end of a key or scalar on one line, and whether a colon makes it a key.
// stops are further bytes that end a plain one.
func (r *reader) scalar(start int, stops string) (end int, isKey bool) {
	at := start
	if r.is(start, `"'`) {
		for at++; at < len(r.text) && r.text[at] != r.text[start] && !r.is(at, "\r\n"); at++ {
			if r.text[at] == '\\' && r.text[start] == '"' && r.is(at+1, `"\`) {
				at++
			}
		}
		if r.is(at, `"'`) {
			at++
		}
		return at, r.is(r.skipBlanks(at), ":")
	}
	for end = at; at < len(r.text) && !r.is(at, "\r\n") && !r.is(at, stops); at++ {
		if r.text[at] == ':' && (r.isBlank(at+1) || r.is(at+1, stops)) {
			return end, true
		}
		if r.text[at] == '#' && (at == start || r.isBlank(at-1)) {
			break
		}
		if !r.isBlank(at) {
			end = at + 1
		}
	}
	return end, false
}

func (r *reader) unquoted(start, end int) string {
	return strings.Trim(string(r.text[start:end]), `"'`)
}
