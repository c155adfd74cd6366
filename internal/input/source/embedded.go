package source

import (
	"bytes"

	yaml3 "go.yaml.in/yaml/v3"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// Embedded returns the YAML documents in a block string, such as an inline
// patch, as chunks of the file itself. It returns nil for any other value.
func (d *Document) Embedded(path diag.Path) []*Chunk {
	c := d.Chunk
	found, exact := c.find(d.prefix.Join(path))
	if !exact || dealias(found.value).Style&(yaml3.LiteralStyle|yaml3.FoldedStyle) == 0 {
		return nil
	}
	block := c.PositionOf(dealias(found.value))
	var chunks []*Chunk
	var current *Chunk
	indent := -1
	for number := block.Line + 1; number <= block.EndLine; number++ {
		line := []byte(string(c.runesOf(number-c.Line)) + "\n")
		content := bytes.TrimLeft(line, " ")
		if indent < 0 && len(bytes.TrimSpace(content)) > 0 {
			indent = len(line) - len(content)
		}
		if len(line)-len(content) == indent && bytes.HasPrefix(content, separator) {
			current = nil
			continue
		}
		if current == nil {
			current = &Chunk{File: c.File, Line: number, Column: 1}
			chunks = append(chunks, current)
		}
		current.Text = append(current.Text, line...)
	}
	return chunks
}

// Part returns a document for an object that stands at a path of this one, be
// it in place or as YAML in a string. Its paths are located in the same file.
func (d *Document) Part(path diag.Path, object map[string]any) *Document {
	if chunks := d.Embedded(path); len(chunks) > 0 {
		return &Document{Chunk: chunks[0], Object: object, Root: object}
	}
	return &Document{Chunk: d.Chunk, Object: object, Root: d.Root, prefix: d.prefix.Join(path)}
}
