package source

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/servererr"
)

// maxMarks bounds the values in a document, each of which takes some hundred
// bytes to parse.
const maxMarks = 2_000_000

// isTooDense counts the marks that can start or end a value, and cannot tell those in strings.
func (c *Chunk) isTooDense() bool {
	if len(c.Text) <= maxMarks {
		return false
	}
	marks := -bytes.Count(c.Text, []byte("\r\n"))
	for _, mark := range []string{"\n", "\r", ",", ":", "[", "{", "- ", "? ", "\u0085", "\u2028", "\u2029"} {
		marks += bytes.Count(c.Text, []byte(mark))
	}
	return marks > maxMarks
}

// maxDepth is where the YAML and JSON parsers give up, as kubectl's do.
const maxDepth = 10000

func (f *File) sizeLimit() int { return cmp.Or(f.limit, Sizes.Document) }

func (f *File) sizeLimitText() string { return fmt.Sprintf("%d MiB", f.sizeLimit()>>20) }

// pastLimit returns a finding at the chunk's start. It has no excerpt and no
// path, since either would take another trip through the text.
func (c *Chunk) pastLimit(format string, args ...any) diag.Finding {
	fault := diag.Errorf(diag.Limit, nil, format, args...).At(diag.AtDocument)
	fault.Line, fault.Column = (&Document{Chunk: c}).Line(), c.Column
	return fault
}

// tooLarge returns the chunk that stands for the rest of a file, given the
// start of a document that is past the limit.
func (s *splitter) tooLarge(start []byte) *Chunk {
	chunk := &Chunk{File: s.file, Line: s.line, Column: s.column, Offset: s.offset}
	fault := chunk.pastLimit("this document is larger than %s, so neither it nor the rest of the file was checked", s.file.sizeLimitText()).
		WithRepair("split it; only a List may be larger, if it is laid out as kubectl get writes it and each item is within the limit")
	chunk.fault, chunk.oversized = &fault, true
	chunk.notAManifest = s.offset == 0 && !bytes.Contains(start, []byte("apiVersion"))
	return chunk
}

var largeNonManifest = &Reason{Rule: diag.NotAManifest, Message: "this file is very large and does not start like a Kubernetes object"}

// reasonToSkip returns the reason, if any, to skip a chunk that kubectl would
// refuse. SkipIfRefused reads the file whole, so it is not asked about a large one.
func (c *Chunk) reasonToSkip() *Reason {
	switch {
	case c.notAManifest:
		return largeNonManifest
	case c.oversized || c.list != nil:
		return nil
	}
	return c.File.SkipIfRefused()
}

// explainLimit describes a problem that is a limit, and no fault of syntax.
func (c *Chunk) explainLimit(problem servererr.SyntaxProblem) (fault diag.Finding, isLimit bool) {
	switch {
	case problem == servererr.NestedTooDeep:
		return c.pastLimit("this document is nested more than %d levels deep, which kubectl cannot read", maxDepth), true
	case problem == servererr.TooManyAliases:
		return c.pastLimit("too much of this document comes from aliases, so kubectl refuses it").WithRepair("use fewer aliases"), true
	case problem == servererr.UnknownAnchor && c.list != nil:
		return c.pastLimit("in a List this large, an alias must have its anchor in the same item").WithRepair("split the List"), true
	}
	return fault, false
}
