package source

import (
	"bytes"
	"iter"

	yaml3 "go.yaml.in/yaml/v3"
)

// expandsTooFar reports whether aliases add more than the size limit. kubectl's
// parser counts only nodes, so it lets a long scalar repeat without end.
func (c *Chunk) expandsTooFar() bool {
	if !c.MayExpand() || c.Syntax() == nil {
		return false
	}
	left := c.File.sizeLimit()
	anchored := map[*yaml3.Node]int{}
	var measure func(*yaml3.Node) int
	measure = func(node *yaml3.Node) int {
		if left < 0 {
			return 0
		}
		if node.Kind == yaml3.AliasNode {
			left -= anchored[node.Alias]
			return anchored[node.Alias]
		}
		size := 1 + len(node.Value)
		for _, child := range node.Content {
			size += measure(child)
		}
		if node.Anchor != "" {
			anchored[node] = size
		}
		return size
	}
	measure(c.Syntax())
	return left < 0
}

// MayExpand reports whether aliases may make the chunk's value larger than its text.
func (c *Chunk) MayExpand() bool { return !c.IsJSON && mayHaveAlias(c.Content()) }

// mayHaveAlias spares ordinary documents a second parse: it looks for a name
// that follows both & and *.
func mayHaveAlias(text []byte) bool {
	anchors := map[string]bool{}
	for name := range namesAfter('&', text) {
		anchors[string(name)] = true
	}
	if len(anchors) == 0 {
		return false
	}
	for name := range namesAfter('*', text) {
		if anchors[string(name)] {
			return true
		}
	}
	return false
}

func namesAfter(mark byte, text []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for at := bytes.IndexByte(text, mark); at >= 0; at = bytes.IndexByte(text, mark) {
			text = text[at+1:]
			end := 0
			for end < len(text) && isNameByte(text[end]) {
				end++
			}
			if end > 0 && !yield(text[:end]) {
				return
			}
		}
	}
}

func isNameByte(b byte) bool {
	return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9' || b == '_' || b == '-'
}
