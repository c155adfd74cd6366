package source

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	yaml3 "go.yaml.in/yaml/v3"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// addEdits turns the Replacement of each located finding into an edit, where
// that changes nothing else.
func (d *Document) addEdits(findings []diag.Finding) {
	// Two keys cannot both take one name.
	oldNames := map[string]map[string]bool{}
	newPath := func(f *diag.Finding) string { return f.Path.Parent().Key(f.Replacement).String() }
	for i := range findings {
		if f := &findings[i]; f.Replacement != "" && f.Anchor == diag.AtKey {
			if oldNames[newPath(f)] == nil {
				oldNames[newPath(f)] = map[string]bool{}
			}
			oldNames[newPath(f)][f.Path.Last()] = true
		}
	}
	for i := range findings {
		f := &findings[i]
		if f.Replacement == "" {
			continue
		}
		f.Edits = nil
		if f.Anchor == diag.AtKey && len(oldNames[newPath(f)]) > 1 {
			continue
		}
		node := d.Chunk.replaceable(d.prefix.Join(f.Path), f)
		if node == nil {
			continue
		}
		at := d.Chunk.PositionOf(node)
		if at.Line == f.Line && at.Column == f.Column {
			text := d.Chunk.spell(f.Replacement, node.Style)
			f.Edits = []diag.Edit{{Line: at.Line, Column: at.Column, EndLine: at.EndLine, EndColumn: at.EndColumn, Text: text}}
		}
	}
}

// replaceable returns the scalar that a finding is about, or nil unless it is
// written at the path itself and no alias can repeat it elsewhere.
func (c *Chunk) replaceable(path diag.Path, f *diag.Finding) *yaml3.Node {
	node := c.Syntax()
	if node == nil || len(path) == 0 || f.Anchor == diag.AtDocument {
		return nil
	}
	var parent *yaml3.Node
	var found entry
	for i := range path {
		var exact bool
		parent = node
		found, exact = c.find(path[:i+1])
		node = found.value
		if !exact || parent.Anchor != "" || !isChild(parent, node) {
			return nil
		}
	}
	if f.Anchor == diag.AtKey {
		node = found.key
		if node == nil || !c.mayRename(parent, node, f.Replacement) {
			return nil
		}
	}
	const unsupported = yaml3.TaggedStyle | yaml3.LiteralStyle | yaml3.FoldedStyle
	if node.Kind != yaml3.ScalarNode || node.Anchor != "" || node.Style&unsupported != 0 || !startsOnItsOwn(node) {
		return nil
	}
	return node
}

// isChild tells a node that is written in parent from one that an alias or a
// merge brings in. Children are in the order of the text.
func isChild(parent, node *yaml3.Node) bool {
	i, _ := slices.BinarySearchFunc(parent.Content, node, func(a, b *yaml3.Node) int {
		if a.Line != b.Line {
			return a.Line - b.Line
		}
		return a.Column - b.Column
	})
	return i < len(parent.Content) && parent.Content[i] == node
}

// mayRename reports whether the new name is free, and the old one is gone afterwards.
func (c *Chunk) mayRename(mapping, key *yaml3.Node, name string) bool {
	c.index.mutex.Lock()
	defer c.index.mutex.Unlock()
	entries := c.index.entriesOf(mapping)
	if _, isTaken := entries[name]; isTaken {
		return false
	}
	oldName := KeyName(key)
	for pair := range slices.Chunk(mapping.Content, 2) {
		other := pair[0]
		if isMerge(other) {
			if _, isMerged := c.index.mergedBy(pair[1])[oldName]; isMerged {
				return false
			}
		} else if other != key && KeyName(other) == oldName {
			return false
		}
	}
	return true
}

// spell writes a string in the given style, or in double quotes if that style cannot hold it.
func (c *Chunk) spell(text string, style yaml3.Style) string {
	isPrintable := !strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) })
	switch {
	case c.IsJSON:
		quoted, _ := json.Marshal(text) // a string always encodes
		return string(quoted)
	case style == yaml3.SingleQuotedStyle && isPrintable:
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	case style == 0 && isPrintable && !strings.ContainsAny(text, ",[]{}?") && !needsQuotes(text) && ReadsAsItself(text):
		return text
	}
	return strconv.Quote(text)
}
