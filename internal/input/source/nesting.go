package source

import (
	"bytes"
	"strings"
)

// A nesting follows YAML line by line, to tell whether the next line starts
// inside a quoted string or a flow collection. Only there does indentation
// say nothing about the structure.
type nesting struct {
	quote   byte // that opened the current string, or 0
	depth   int  // of flow collections
	inPlain bool // inside a scalar without quotes
	// parent is the column of the last block key or dash. If inScalar is set,
	// lines that are indented further continue a plain or block scalar.
	parent   int
	inScalar bool
}

func (n *nesting) isOpen() bool { return n.quote != 0 || n.depth > 0 }

func isBlank(b byte) bool { return b == ' ' || b == '\t' || b == '\r' || b == '\n' }

func (n *nesting) read(line []byte) {
	indent := len(line) - len(bytes.TrimLeft(line, " "))
	if n.inScalar && (indent > n.parent || len(bytes.TrimLeft(line, whiteSpace)) == 0) {
		return
	}
	n.inScalar = false
	const none = -1
	nodeStart := none // the column of what may turn out to be a key
	for i := indent; i < len(line); i++ {
		b := line[i]
		beforeBlank := i+1 == len(line) || isBlank(line[i+1])
		switch {
		case n.quote == '"' && b == '\\':
			i++
		case n.quote != 0:
			if b == n.quote { // '' closes the string and opens it again
				n.quote = 0
			}
		case isBlank(b):
		case b == '#' && (!n.inPlain || i == 0 || isBlank(line[i-1])):
			n.inPlain = false
			return
		case n.depth > 0 && n.readFlowIndicator(b, beforeBlank):
		case b == ':' && beforeBlank:
			n.parent = i
			if nodeStart != none {
				n.parent = nodeStart
			}
			n.inPlain, nodeStart = false, none
		case n.inPlain:
		case (b == '-' || b == '?') && beforeBlank:
			n.parent = i
		case (b == '|' || b == '>') && n.depth == 0:
			n.inScalar = true
			return
		default:
			if nodeStart == none {
				nodeStart = i
			}
			i += n.startNode(line[i:]) - 1
		}
	}
	if n.inPlain && n.depth == 0 {
		n.inPlain, n.inScalar = false, true
	}
}

// readFlowIndicator reports whether b is punctuation of a flow collection.
func (n *nesting) readFlowIndicator(b byte, beforeBlank bool) bool {
	switch {
	case b == '[' || b == '{':
		n.depth++
	case b == ']' || b == '}':
		n.depth--
	case b == ',' || b == '?':
	case b == ':' && (beforeBlank || !n.inPlain):
	default:
		return false
	}
	n.inPlain = false
	return true
}

// startNode reads the first token of a node, and returns how many bytes it took.
func (n *nesting) startNode(text []byte) int {
	length := 1
	switch text[0] {
	case '"', '\'':
		n.quote = text[0]
	case '[', '{':
		n.depth++
	case '&', '*':
		for length < len(text) && isNameByte(text[length]) {
			length++
		}
	case '!':
		for length < len(text) && !strings.ContainsRune(whiteSpace, rune(text[length])) {
			length++
		}
	default:
		n.inPlain = true
	}
	return length
}
