package source

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/servererr"
)

// maxMarks bounds the values in a document, each of which takes some hundred
// bytes to parse. maxKeyMarks bounds its objects and keys, which take several
// times as much. Real objects of the largest size that etcd stores are far below both.
const (
	maxMarks    = 1_000_000
	maxKeyMarks = 400_000
)

// isTooDense counts the marks that can start or end a value, and cannot tell those in strings.
func (c *Chunk) isTooDense() bool {
	if len(c.Content()) <= maxKeyMarks {
		return false
	}
	count := func(marks ...string) (total int) {
		for _, mark := range marks {
			total += bytes.Count(c.Content(), []byte(mark))
		}
		return total
	}
	keyMarks := count(":", "{", "? ")
	marks := keyMarks + count("\n", "\r", ",", "[", "- ", "\u0085", "\u2028", "\u2029") - count("\r\n")
	return marks > maxMarks || keyMarks > maxKeyMarks
}

// maxFindings bounds the findings of a document, each of which takes far more
// to locate and print than the text that causes it.
const maxFindings = 1000

// capFindings keeps errors before warnings and causes before consequences, and says that there are more.
func capFindings(findings []diag.Finding) []diag.Finding {
	if len(findings) <= maxFindings {
		return findings
	}
	rank := func(f *diag.Finding) int {
		switch {
		case f.Severity != diag.Error:
			return 2
		case f.Folded:
			return 1
		}
		return 0
	}
	// The order is total, so that each run keeps the same ones. Shorter fields come first, as [9] does before [10].
	slices.SortFunc(findings, func(a, b diag.Finding) int {
		if order := cmp.Or(rank(&a)-rank(&b), len(a.Field)-len(b.Field), cmp.Compare(a.Field, b.Field), a.Line-b.Line, a.Column-b.Column); order != 0 {
			return order
		}
		return cmp.Or(cmp.Compare(a.Message, b.Message), cmp.Compare(a.Server, b.Server))
	})
	rest := diag.Warningf(diag.Limit, nil, "this document has more than %d findings, and the others are not listed", maxFindings)
	return slices.Concat(findings[:maxFindings], []diag.Finding{rest.WithRepair("repair these, and check it again").At(diag.AtDocument)})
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
