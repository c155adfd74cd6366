package source

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	yaml2 "go.yaml.in/yaml/v2"
	yaml3 "go.yaml.in/yaml/v3"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// A textIndex is built for a chunk only when something in it must be located.
type textIndex struct {
	parse sync.Once
	root  *yaml3.Node // nil if the text cannot be parsed

	shortcut atomic.Pointer[Shortcut] // that has read the text, while it is of use

	mutex    sync.Mutex
	narrowed []narrowed
	entries  map[*yaml3.Node]map[string]entry
	content  *content       // nil until a line is needed, and in a chunk without Text
	runes    map[int][]rune // of the lines shown so far
}

// An entry is a key and its value. A list item or the root has no key.
type entry struct{ key, value *yaml3.Node }

// The parser would count Unicode's separators as line ends, which editors do
// not, and it refuses JSON's surrogate pairs. Placeholders keep the columns.
var (
	unicodeBreaks = strings.NewReplacer("\u0085", "_", "\u2028", "_", "\u2029", "_")
	jsonOnly      = regexp.MustCompile(`\\\\|\\u[dD][89a-fA-F]|\\/|[\x7f-\x9f]`)
)

// Syntax returns the chunk's nodes with their positions, or nil. They must not be changed.
func (c *Chunk) Syntax() *yaml3.Node {
	c.index.parse.Do(func() {
		text := c.Content()
		if bytes.IndexByte(text, 0xc2) >= 0 || bytes.IndexByte(text, 0xe2) >= 0 { // Unicode's separators start with these
			text = []byte(unicodeBreaks.Replace(string(text)))
		}
		if c.IsJSON {
			text = jsonOnly.ReplaceAllFunc(text, func(match []byte) []byte {
				if string(match) == `\\` {
					return match
				}
				return bytes.Repeat([]byte("_"), utf8.RuneCount(match))
			})
		}
		var document yaml3.Node
		if yaml3.Unmarshal(text, &document) == nil && len(document.Content) > 0 {
			c.index.root = document.Content[0]
		}
	})
	return c.index.root
}

// Locate returns the position of a path, or of its nearest parent in the text.
func (d *Document) Locate(path diag.Path, anchor diag.Anchor) diag.Position {
	if anchor == diag.AtDocument {
		position := d.Chunk.locate(d.prefix, diag.AtValue)
		position.Excerpt = diag.Excerpt{}
		return position
	}
	return d.Chunk.locate(d.prefix.Join(path), anchor)
}

// Relate returns a place in this document that explains a finding.
func (d *Document) Relate(path diag.Path, anchor diag.Anchor, message string) diag.Related {
	trail := d.Trace(Query{Path: path, Anchor: anchor})
	return diag.Related{File: trail.File, Path: path, Position: trail.Position, Message: message}
}

// Place gives each finding its position and edits, and sorts them.
func (d *Document) Place(findings []diag.Finding) {
	if d.Rendered != nil {
		d.placeRendered(findings)
		return
	}
	for i := range findings {
		f := &findings[i]
		if f.Line == 0 {
			f.Position = d.Locate(f.Path, f.Anchor)
		}
		if f.EndLine == 0 {
			f.EndLine, f.EndColumn = f.Line, f.Column
		}
	}
	d.addEdits(findings)
	diag.Sort(findings)
}

// Line returns the first line of the object, after any comments.
func (d *Document) Line() int {
	if number, found := d.itemLine(); found {
		return number
	}
	if len(d.prefix) > 0 {
		return d.Chunk.locate(d.prefix, diag.AtValue).Line
	}
	number := d.Chunk.Line
	for line := range bytes.Lines(d.Chunk.Content()) {
		if content := bytes.TrimSpace(line); len(content) > 0 && content[0] != '#' && !bytes.HasPrefix(line, separator) {
			return number
		}
		number, _ = advance(number, 1, line)
	}
	return d.Chunk.Line
}

// Unquoted returns a key or scalar as it was typed, if it has no quotes.
func (d *Document) Unquoted(path diag.Path, anchor diag.Anchor) (string, bool) {
	if d.Rendered != nil && d.Chunk.Text == nil {
		trail := d.Trace(Query{Path: path, Anchor: anchor})
		if trail.Doc == nil || !trail.IsVerbatim {
			return "", false
		}
		return trail.Doc.Unquoted(trail.Path, anchor)
	}
	found, exact := d.Chunk.find(d.prefix.Join(path))
	node := found.value
	if anchor == diag.AtKey {
		node = found.key
	}
	if !exact || node == nil {
		return "", false
	}
	node = dealias(node)
	return node.Value, node.Kind == yaml3.ScalarNode && node.Style == 0
}

func (c *Chunk) locate(path diag.Path, anchor diag.Anchor) diag.Position {
	found, exact := c.find(path)
	node := found.value
	switch {
	case node == nil:
		return diag.Position{Line: c.Line, Column: c.Column, EndLine: c.Line, EndColumn: c.Column}
	case found.key != nil && (!exact || anchor == diag.AtKey || !startsOnItsOwn(node)):
		node = found.key
	}
	return c.PositionOf(node)
}

// startsOnItsOwn reports whether a value has a first character to point at.
// That of a block is its first child's, and an omitted value has none.
func startsOnItsOwn(node *yaml3.Node) bool {
	if node.Kind == yaml3.ScalarNode {
		return node.Value != "" || node.Style != 0
	}
	return node.Kind == yaml3.AliasNode || node.Style&yaml3.FlowStyle != 0
}

// PositionOf returns the place of one of Syntax's nodes in the file.
func (c *Chunk) PositionOf(node *yaml3.Node) diag.Position {
	start, end := c.cursorAt(node), c.endOf(node)
	// An excerpt marks a plain or quoted scalar, and the first character of anything else.
	width := 1
	const unmarked = yaml3.TaggedStyle | yaml3.LiteralStyle | yaml3.FoldedStyle
	if node.Kind == yaml3.ScalarNode && node.Anchor == "" && node.Style&unmarked == 0 {
		width = end.column - start.column
		if end.line > start.line {
			width = max(len(start.runes)-start.column, 0)
		}
	}
	line, column := start.inFile()
	position := c.position(line, column, width)
	position.EndLine, position.EndColumn = end.inFile()
	return position
}

// find follows the path as far as the text goes.
func (c *Chunk) find(path diag.Path) (found entry, exact bool) {
	if found, exact = c.findNarrow(path); exact {
		return found, true
	}
	found = entry{value: c.Syntax()}
	if found.value == nil {
		return found, false
	}
	c.index.mutex.Lock()
	defer c.index.mutex.Unlock()
	for _, step := range path {
		var next entry
		switch node := dealias(found.value); {
		case step.IsIndex && node.Kind == yaml3.SequenceNode && step.Index >= 0 && step.Index < len(node.Content):
			next.value = node.Content[step.Index]
		case !step.IsIndex && node.Kind == yaml3.MappingNode:
			next = c.index.entriesOf(node)[step.Key]
		}
		if next.value == nil {
			return found, false
		}
		found = next
	}
	return found, true
}

// entriesOf returns the entries that kubectl keeps of a mapping: whatever
// comes later wins, be it a key or a merge.
func (x *textIndex) entriesOf(mapping *yaml3.Node) map[string]entry {
	if entries, known := x.entries[mapping]; known {
		return entries
	}
	if x.entries == nil {
		x.entries = map[*yaml3.Node]map[string]entry{}
	}
	entries := make(map[string]entry, len(mapping.Content)/2)
	x.entries[mapping] = entries
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		key, value := mapping.Content[i], mapping.Content[i+1]
		if !isMerge(key) {
			entries[KeyName(key)] = entry{key, value}
			continue
		}
		for name, merged := range x.mergedBy(value) {
			entries[name] = merged
		}
	}
	return entries
}

// mergedBy returns what the value of a << brings in. In a list, the first wins.
func (x *textIndex) mergedBy(value *yaml3.Node) map[string]entry {
	value = dealias(value)
	if value.Kind != yaml3.SequenceNode {
		return x.entriesOf(value)
	}
	merged := map[string]entry{}
	for _, item := range value.Content {
		for name, e := range x.entriesOf(dealias(item)) {
			if _, taken := merged[name]; !taken {
				merged[name] = e
			}
		}
	}
	return merged
}

func isMerge(key *yaml3.Node) bool { return key.Tag == "!!merge" }

func dealias(node *yaml3.Node) *yaml3.Node {
	if node.Kind == yaml3.AliasNode && node.Alias != nil {
		return node.Alias
	}
	return node
}

// KeyName returns the key that the server sees, such as "true" for y.
func KeyName(key *yaml3.Node) string {
	key = dealias(key)
	if key.Style != 0 {
		return key.Value
	}
	return scalarName(key.Value)
}

var booleanWords = []string{"y", "n", "yes", "no", "on", "off", "true", "false"}

// scalarName returns the key that an unquoted scalar becomes.
func scalarName(typed string) string {
	if typed == "" || !strings.ContainsRune("+-.0123456789", rune(typed[0])) && !slices.Contains(booleanWords, strings.ToLower(typed)) {
		return typed
	}
	var value any
	if yaml2.Unmarshal([]byte(typed), &value) == nil {
		if name, err := toKey(value); err == nil {
			return name
		}
	}
	return typed
}

// lineAfterRoot returns the line after the last value of the first document.
func (c *Chunk) lineAfterRoot() int {
	node := c.Syntax()
	if node == nil {
		return c.Line
	}
	for len(node.Content) > 0 {
		node = node.Content[len(node.Content)-1]
	}
	return c.Line + min(node.Line, bytes.Count(c.Content(), []byte{'\n'})-1)
}
