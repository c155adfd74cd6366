// Package load reads many files at once: all their objects, or only the CRDs
// that a run turns out to need.
package load

import (
	"context"
	"runtime"
	"slices"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/celrules"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
)

// Objects returns the objects in the files, and a result for each that cannot be read.
func Objects(ctx context.Context, files []*source.File) (objects []*source.Document, broken []diag.Result, err error) {
	broken, err = EachObject(ctx, files, func(doc *source.Document) { objects = append(objects, doc) })
	return objects, broken, err
}

// EachObject is Objects for a caller that need not keep them all.
func EachObject(ctx context.Context, files []*source.File, use func(*source.Document)) (broken []diag.Result, err error) {
	var numbers Numbering
	collect := func(_ *source.Chunk, docs []*source.Document) error {
		for _, doc := range docs {
			number, reached := numbers.Next(doc)
			switch {
			case !reached:
			case IsUnreadable(doc):
				result := doc.Result(doc.Findings)
				result.Document = number
				broken = append(broken, result)
			case doc.Object != nil:
				use(doc)
			}
		}
		return nil
	}
	err = EachChunk(ctx, files, runtime.GOMAXPROCS(0), (*source.Chunk).Decode, collect)
	return broken, err
}

// Inherited returns the CRDs in the files, not yet judged, as a cluster that
// has been upgraded to the newest release may hold them: v1beta1 ones too.
func Inherited(ctx context.Context, files []*source.File, strictness diag.Strictness) (definitions []*crd.Definition, broken []diag.Result, err error) {
	compiler := &celrules.Compiler{}
	broken, err = EachObject(ctx, files, func(doc *source.Document) {
		if crd.Is(doc) {
			definitions = append(definitions, &crd.Definition{Doc: doc, Strictness: strictness, Inherited: true, Compiler: compiler})
		}
	})
	return definitions, broken, err
}

// IsUnreadable tells a broken file or object from YAML that never was an object.
func IsUnreadable(doc *source.Document) bool {
	return diag.FirstError(doc.Findings) != nil && (doc.EndsFile || doc.Name() != "")
}

// Numbering counts the documents of each file, up to where kubectl stops reading.
type Numbering struct {
	count int
	ended bool
	last  *source.Chunk
}

// Next returns a document's number in its file, and whether kubectl reads that far.
func (n *Numbering) Next(doc *source.Document) (number int, reached bool) {
	continuesFile := n.last != nil && (doc.Chunk == n.last || doc.Chunk.Follows(n.last))
	if !continuesFile {
		*n = Numbering{}
	}
	number, reached = n.count, !n.ended
	*n = Numbering{count: n.count + 1, ended: n.ended || doc.EndsFile, last: doc.Chunk}
	return number, reached
}

// CRDsIn returns the CRDs in the files, and passes over what cannot be read.
func CRDsIn(ctx context.Context, files []*source.File) (found []*source.Document) {
	// The run itself reports a file that cannot be read.
	_ = EachChunk(ctx, files, runtime.GOMAXPROCS(0), func(chunk *source.Chunk) []*source.Document {
		if !MayContain(chunk, crd.Kind) {
			return nil
		}
		return slices.DeleteFunc(chunk.Decode(), func(doc *source.Document) bool { return !crd.Is(doc) })
	}, func(_ *source.Chunk, docs []*source.Document) error {
		found = append(found, docs...)
		return nil
	})
	return found
}
