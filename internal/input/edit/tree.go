package edit

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	yaml3 "go.yaml.in/yaml/v3"

	"github.com/crdsmith/crdsmith/internal/input/source"
)

// A node is a value in the text. The parser tells only where nodes start;
// where they end is worked out here.
type node struct {
	*yaml3.Node
	start, end int      // end is known for nodes in flow style and for scalars on one line; else 0
	entries    []*entry // of a mapping or a sequence
	byName     map[string]*entry
	holder     *entry // that has this node as its value; nil at the root
	old        any    // a scalar's value before the edit
	inFlow     bool   // it has brackets, or lies inside some
}

// An entry is a key with its value, or an item of a list.
type entry struct {
	name  string // of the key
	key   *node  // nil for an item
	value *node
	// In block style an entry owns whole lines: from head, where the comments
	// above it start, through line, which has its key or dash, to end.
	head, line, end int
	column          int  // of the key or dash, from 0
	dropsComment    bool // the comment after it is removed with it
}

func (n *node) isBlock() bool { return len(n.entries) > 0 && !n.inFlow }

func (n *node) isBlockScalar() bool { return n.Style&(yaml3.LiteralStyle|yaml3.FoldedStyle) != 0 }

func (e *entry) isMerge() bool { return e.key != nil && e.key.Tag == "!!merge" }

var errLayout = errors.New("its layout is one that crdsmith cannot edit in place")

// A scanner finds the extents of nodes.
type scanner struct {
	text  string
	lines []int // the offset of each line, and then of the end
	nodes map[*yaml3.Node]*node
	// The last position found, since all of minified JSON is on one line.
	lastLine, lastColumn, lastOffset int
}

func newScanner(text string) *scanner {
	s := &scanner{text: text, lines: []int{0}, nodes: map[*yaml3.Node]*node{}}
	for line := range strings.Lines(text) {
		s.lines = append(s.lines, s.lines[len(s.lines)-1]+len(line))
	}
	return s
}

func (s *scanner) offsetOf(n *yaml3.Node) int {
	if n.Line != s.lastLine || n.Column < s.lastColumn {
		s.lastLine = n.Line
		s.lastColumn = 1
		s.lastOffset = s.lines[min(n.Line, len(s.lines))-1]
	}
	for ; s.lastColumn < n.Column && s.lastOffset < len(s.text); s.lastColumn++ {
		_, size := utf8.DecodeRuneInString(s.text[s.lastOffset:])
		s.lastOffset += size
	}
	return s.lastOffset
}

func (s *scanner) lineStart(offset int) int {
	i, found := slices.BinarySearch(s.lines, offset)
	if !found {
		i--
	}
	return s.lines[i]
}

func (s *scanner) lineEnd(offset int) int {
	i, _ := slices.BinarySearch(s.lines, offset+1)
	return s.lines[min(i, len(s.lines)-1)]
}

// scan builds the tree below a parsed node. The root has no parent.
func (s *scanner) scan(parsed *yaml3.Node, parent *node) *node {
	inFlow := parsed.Style&yaml3.FlowStyle != 0 || parent != nil && parent.inFlow
	n := &node{Node: parsed, start: s.offsetOf(parsed), inFlow: inFlow}
	s.nodes[parsed] = n
	if parsed.Kind == yaml3.ScalarNode || parsed.Kind == yaml3.AliasNode {
		n.end = s.scalarEnd(n)
		return n
	}
	width := 1
	if parsed.Kind == yaml3.MappingNode {
		width = 2
	}
	for part := range slices.Chunk(parsed.Content, width) {
		e := &entry{}
		if width == 2 {
			e.key = s.scan(part[0], n)
			e.name = source.KeyName(part[0])
		}
		e.value = s.scan(part[width-1], n)
		e.value.holder = e
		n.entries = append(n.entries, e)
	}
	if n.inFlow {
		n.end = s.afterProperties(n.start) + 1
		if len(n.entries) > 0 {
			n.end = n.entries[len(n.entries)-1].value.end
		}
		n.end = min(s.skipFiller(n.end, ",:")+1, len(s.text))
	}
	return n
}

// skipFiller passes white space, comments and the given characters.
func (s *scanner) skipFiller(offset int, also string) int {
	for offset < len(s.text) {
		switch c := s.text[offset]; {
		case c == '#':
			offset = s.lineEnd(offset)
		case strings.IndexByte(" \t\r\n"+also, c) >= 0:
			offset++
		default:
			return offset
		}
	}
	return offset
}

// afterProperties passes a node's anchor and tag.
func (s *scanner) afterProperties(offset int) int {
	for offset < len(s.text) && (s.text[offset] == '&' || s.text[offset] == '!') {
		offset = s.skipFiller(offset+max(strings.IndexAny(s.text[offset:], " \t\r\n"), 1), "")
	}
	return offset
}

func (s *scanner) scalarEnd(n *node) int {
	if n.Kind == yaml3.AliasNode {
		return n.start + len("*") + len(n.Value)
	}
	if n.Value == "" && n.Style == 0 {
		return n.start
	}
	start := s.afterProperties(n.start)
	switch {
	case n.isBlockScalar():
		return 0
	case n.Style&(yaml3.DoubleQuotedStyle|yaml3.SingleQuotedStyle) != 0:
		return s.quotedEnd(start)
	case strings.HasPrefix(s.text[start:], n.Value):
		return start + len(n.Value)
	case !n.inFlow:
		return 0
	}
	// A plain scalar over several lines has the same words, spaced differently.
	for word := range strings.FieldsSeq(n.Value) {
		start += max(strings.Index(s.text[start:], word), 0) + len(word)
	}
	return min(start, len(s.text))
}

func (s *scanner) quotedEnd(start int) int {
	quote := s.text[start]
	for i := start + 1; i < len(s.text); i++ {
		switch {
		case quote == '"' && s.text[i] == '\\', quote == '\'' && strings.HasPrefix(s.text[i:], "''"):
			i++
		case s.text[i] == quote:
			return i + 1
		}
	}
	return len(s.text)
}

// assignLines gives each entry of a block its lines, between floor and end.
func (s *scanner) assignLines(n *node, floor, end int) error {
	if !n.isBlock() {
		return nil
	}
	for i, e := range n.entries {
		var mark int
		if e.key != nil {
			mark = e.key.start
		} else {
			mark = s.dashBefore(e.value.start, n.entries[0].column, i)
		}
		if mark < 0 {
			return errLayout
		}
		e.line = s.lineStart(mark)
		e.column = mark - e.line
		if strings.Trim(s.text[e.line:mark], " -") != "" {
			return errLayout
		}
		e.head = e.line
		for e.head > floor && isCommentAbove(s.text[s.lineStart(e.head-1):e.head], e.column) {
			e.head = s.lineStart(e.head - 1)
		}
		if i > 0 {
			n.entries[i-1].end = e.head
		}
		floor = s.lineEnd(max(e.line, e.value.end-1))
	}
	n.entries[len(n.entries)-1].end = end
	for _, e := range n.entries {
		if err := s.assignLines(e.value, s.lineEnd(e.line), e.end); err != nil {
			return err
		}
	}
	return nil
}

// isCommentAbove tells a comment from a line of a block scalar, which is indented more.
func isCommentAbove(line string, column int) bool {
	content := strings.TrimLeft(line, " ")
	return strings.HasPrefix(content, "#") && len(line)-len(content) <= column
}

// dashBefore finds the dash of the item that starts at an offset, or returns -1.
func (s *scanner) dashBefore(item, column, index int) int {
	isFirst := index == 0
	for end := item; end > 0; end = s.lineStart(end - 1) {
		start := s.lineStart(end - 1)
		line := s.text[start:end]
		prefix := line[:len(line)-len(strings.TrimLeft(line, " -"))]
		if isFirst && strings.Contains(prefix, "-") {
			return start + strings.LastIndexByte(prefix, '-')
		}
		if !isFirst && column < len(prefix) && prefix[column] == '-' {
			return start + column
		}
	}
	return -1
}
