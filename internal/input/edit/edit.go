// Package edit changes YAML or JSON text so that it holds a new value, and
// leaves alone all text that need not change.
//
// The caller changes the decoded value in place. Each map and list is known by
// its identity, so one that moves takes its text, with its comments, along.
//
// The steps are:
//
//  1. find where each node starts and ends in the text (tree.go)
//  2. link each part of the value to its node (edit.go)
//  3. match the entries of the changed value with the old ones (write.go)
//  4. write them in block style (block.go) or in brackets (flow.go)
//  5. decode the result, and compare it with the value (edit.go)
package edit

import (
	"reflect"
	"strings"
	"unsafe"

	yaml3 "go.yaml.in/yaml/v3"

	"github.com/crdsmith/crdsmith/internal/input/source"
)

type object = map[string]any

// An Identity tells a map or a list that is not empty from all others.
type Identity struct{ pointer unsafe.Pointer }

// Identify returns the identity of a value, which is zero for a scalar.
func Identify(value any) Identity {
	switch value := value.(type) {
	case object:
		return Identity{reflect.ValueOf(value).UnsafePointer()}
	case []any:
		if len(value) > 0 {
			return Identity{unsafe.Pointer(&value[0])}
		}
	}
	return Identity{}
}

// A field is a key of one particular map.
type field struct {
	object Identity
	key    string
}

// An Editor edits one chunk.
type Editor struct {
	*scanner
	chunk   *source.Chunk
	root    *node
	value   any
	origins map[Identity]*node
	// comments holds the comments to write after new entries.
	comments map[field]string
	newline  string
}

// Open prepares to edit the chunk, whose decoded value the caller goes on to change.
func Open(chunk *source.Chunk, value any) (*Editor, error) {
	text := string(chunk.Text)
	e := &Editor{chunk: chunk, value: value, origins: map[Identity]*node{}, comments: map[field]string{}, newline: "\n"}
	if first, _, _ := strings.Cut(text, "\n"); strings.HasSuffix(first, "\r") {
		e.newline = "\r\n"
		body, ended := strings.CutSuffix(text, "\n")
		onlyCRLF := strings.Count(body, "\n") == strings.Count(body, "\r\n")
		if ended && onlyCRLF && !strings.HasSuffix(body, "\r") {
			text = body + "\r\n" // the final LF is the reader's, not the file's
		}
	}
	parsed := chunk.Syntax()
	if parsed == nil || strings.Count(text, "\r") > strings.Count(text, "\r\n") {
		return nil, errLayout
	}
	e.scanner = newScanner(text)
	e.root = e.scan(parsed, nil)
	if err := e.assignLines(e.root, e.root.start, source.DocumentEnd(text)); err != nil {
		return nil, err
	}
	e.link(e.root, value)
	return e, nil
}

// link notes which text each part of the value came from.
func (e *Editor) link(n *node, value any) {
	if n.Kind == yaml3.AliasNode {
		n = e.nodes[n.Alias]
	}
	if id := Identify(value); id != (Identity{}) {
		e.origins[id] = n
	} else {
		n.old = value
	}
	fields, _ := value.(object)
	items, _ := value.([]any)
	for name, child := range fields {
		if entry := e.findEntry(n, name); entry != nil {
			e.link(entry.value, child)
		}
	}
	for i, entry := range n.entries[:min(len(items), len(n.entries))] {
		e.link(entry.value, items[i])
	}
}

// findEntry returns the entry that gives a mapping a key, itself or through <<, or nil.
func (e *Editor) findEntry(n *node, name string) *entry {
	if n.Kind == yaml3.AliasNode {
		n = e.nodes[n.Alias]
	}
	if own := n.last(name); own != nil {
		return own
	}
	for _, entry := range n.entries {
		if entry.isMerge() || entry.key == nil { // or an item of a list of merges
			if found := e.findEntry(entry.value, name); found != nil {
				return found
			}
		}
	}
	return nil
}

// last returns the entry that counts for a key, or nil.
func (n *node) last(name string) *entry {
	if n.byName == nil {
		n.byName = make(map[string]*entry, len(n.entries))
		for _, e := range n.entries {
			if e.key != nil && !e.isMerge() {
				n.byName[e.name] = e
			}
		}
	}
	return n.byName[name]
}

// Clone returns a deep copy that is written with the original's text.
func (e *Editor) Clone(value any) any {
	var clone any
	switch value := value.(type) {
	case object:
		fields := make(object, len(value))
		for key, child := range value {
			fields[key] = e.Clone(child)
			if comment, found := e.comments[field{Identify(value), key}]; found {
				e.Comment(fields, key, comment)
			}
		}
		clone = fields
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = e.Clone(item)
		}
		clone = items
	default:
		return value
	}
	if origin := e.origins[Identify(value)]; origin != nil {
		e.origins[Identify(clone)] = origin
	}
	return clone
}

// Comment asks for a comment after a new entry with a scalar value. JSON gets none.
func (e *Editor) Comment(in object, key, text string) { e.comments[field{Identify(in), key}] = text }

// HasComment reports whether that comment follows the entry, or is going to.
func (e *Editor) HasComment(in object, key, text string) bool {
	if e.comments[field{Identify(in), key}] == text {
		return true
	}
	entry := e.entryOf(in, key)
	return entry != nil && strings.HasPrefix(e.commentAfter(entry), text)
}

// commentAfter returns the words of the comment that follows an entry's value on its line.
func (s *scanner) commentAfter(e *entry) string {
	if e.value.end == 0 {
		return ""
	}
	words, found := strings.CutPrefix(strings.TrimLeft(s.text[e.value.end:s.lineEnd(e.value.end)], " \t,"), "# ")
	if !found {
		return ""
	}
	return strings.TrimSpace(words)
}

// Uncomment says that the comment after an entry goes when the entry does.
func (e *Editor) Uncomment(in object, key string) {
	delete(e.comments, field{Identify(in), key})
	if entry := e.entryOf(in, key); entry != nil {
		entry.dropsComment = true
	}
}

func (e *Editor) entryOf(in object, key string) *entry {
	if origin := e.origins[Identify(in)]; origin != nil {
		return e.findEntry(origin, key)
	}
	return nil
}

// Position returns where the file has the key or, failing that, the map.
func (e *Editor) Position(in object, key string) (line, column int, found bool) {
	at := e.origins[Identify(in)]
	switch entry := e.entryOf(in, key); {
	case at == nil:
		return 0, 0, false
	case entry != nil:
		at = entry.key
	case at.holder != nil && at.holder.key != nil:
		at = at.holder.key
	}
	position := e.chunk.PositionOf(at.Node)
	return position.Line, position.Column, true
}

// Text returns the chunk's text for the value as it is now. It decodes that
// text as kubectl would, and fails rather than return a wrong text.
func (e *Editor) Text() (text []byte, err error) {
	defer func() {
		if recover() != nil { // an extent that the scanner got wrong
			text, err = nil, errLayout
		}
	}()
	w := newWriter(e)
	text = []byte(w.withLineBreaks(w.document()))
	if read, err := source.DecodeValue(text, e.chunk.Format()); err != nil || !reflect.DeepEqual(read, e.value) {
		return nil, errLayout
	}
	return text, nil
}
