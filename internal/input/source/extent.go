package source

import (
	"strings"
	"unicode/utf8"

	yaml3 "go.yaml.in/yaml/v3"
)

// The parser says where a node starts. This file finds where it ends.

// A cursor moves through a chunk's text. Its line and column count from 0 in the chunk.
type cursor struct {
	chunk        *Chunk
	line, column int
	runes        []rune // of the line
}

// endOfText is what a cursor reads after the last line.
const endOfText = -1

func (c *Chunk) cursorAt(node *yaml3.Node) cursor {
	return cursor{c, node.Line - 1, node.Column - 1, c.runesOf(node.Line - 1)}
}

// inFile returns the cursor's place in the file.
func (at *cursor) inFile() (line, column int) {
	if at.line == 0 {
		return at.chunk.Line, at.chunk.Column + at.column
	}
	return at.chunk.Line + at.line, at.column + 1
}

func (at *cursor) peek() rune {
	switch {
	case at.column < len(at.runes):
		return at.runes[at.column]
	case at.runes == nil:
		return endOfText
	}
	return '\n'
}

func (at *cursor) next() {
	if at.column < len(at.runes) {
		at.column++
	} else if at.runes != nil {
		at.line, at.column, at.runes = at.line+1, 0, at.chunk.runesOf(at.line+1)
	}
}

func (at *cursor) isAt(set string) bool { return strings.ContainsRune(set, at.peek()) }

func (at *cursor) skipUntil(set string) {
	for at.peek() != endOfText && !at.isAt(set) {
		at.next()
	}
}

// skipFiller moves past comments and any characters of the set.
func (at *cursor) skipFiller(set string) {
	for at.isAt(set) || at.peek() == '#' {
		if at.peek() == '#' {
			at.skipUntil("\n")
		}
		at.next()
	}
}

// skipProperties moves past an anchor and a tag, and returns where they end.
func (at *cursor) skipProperties(node *yaml3.Node) (end cursor) {
	end = *at
	hasAnchor, hasTag := node.Anchor != "", false
	for {
		switch {
		case hasAnchor && at.peek() == '&':
			at.column += len("&") + len(node.Anchor)
			hasAnchor = false
		case !hasTag && at.peek() == '!':
			at.skipUntil(whiteSpace)
			hasTag = true
		default:
			return end
		}
		end = *at
		at.skipFiller(whiteSpace)
	}
}

// skipValue moves past a scalar without escapes, which differs from its value in white space only.
func (at *cursor) skipValue(value string) {
	for _, r := range value {
		if strings.ContainsRune(whiteSpace, r) {
			continue
		}
		for at.isAt(whiteSpace) {
			at.next()
		}
		at.next()
	}
}

func (at *cursor) skipQuoted() {
	quote := at.peek()
	at.next()
	for r := at.peek(); r != endOfText; r = at.peek() {
		at.next()
		switch {
		case quote == '"' && r == '\\', quote == '\'' && r == quote && at.peek() == quote:
			at.next()
		case r == quote:
			return
		}
	}
}

// endOf returns the place just past a node's last character.
func (c *Chunk) endOf(node *yaml3.Node) cursor {
	at := c.cursorAt(node)
	if node.Kind == yaml3.AliasNode {
		at.column += len("*") + utf8.RuneCountInString(node.Value)
		return at
	}
	afterProperties := at.skipProperties(node)
	switch {
	case node.Kind != yaml3.ScalarNode:
		return c.endOfCollection(node, at)
	case node.Style&(yaml3.SingleQuotedStyle|yaml3.DoubleQuotedStyle) != 0:
		at.skipQuoted()
	case node.Style&(yaml3.LiteralStyle|yaml3.FoldedStyle) != 0:
		at.skipUntil(whiteSpace + "#")
		if strings.Trim(node.Value, whiteSpace) != "" {
			at.skipUntil("\n")
			at.skipValue(node.Value)
		}
	case node.Value == "":
		return afterProperties
	default:
		at.skipValue(node.Value)
	}
	return at
}

func (c *Chunk) endOfCollection(node *yaml3.Node, start cursor) cursor {
	end := start
	if len(node.Content) > 0 {
		end = c.endOf(node.Content[len(node.Content)-1])
	} else {
		end.next()
	}
	// The pair in [a: b] has flow style, but no braces.
	hasBrackets := node.Style&yaml3.FlowStyle != 0 && start.isAt("[{")
	if hasBrackets {
		end.skipFiller(whiteSpace + ",:")
		end.next()
	}
	return end
}
