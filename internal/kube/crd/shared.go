package crd

import (
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/fastpath/blocks"
	"github.com/crdsmith/crdsmith/internal/kube/fastpath/decoder"
	"github.com/crdsmith/crdsmith/internal/kube/fastpath/definition"
	"github.com/crdsmith/crdsmith/internal/kube/fastpath/rules"
)

// Shared holds the work on each part of a schema that CRDs repeat, so that it is done once.
// It suits only a caller that changes no CRD. The zero value is ready, and safe for concurrent use.
type Shared struct {
	blocks  blocks.Reader
	decoded decoder.Memo
	valid   definition.Memo
	rules   rules.Memo
}

// Decode is chunk.Decode, except that equal parts of schemas have one value. s may be nil.
func (s *Shared) Decode(chunk *source.Chunk) []*source.Document {
	if s == nil {
		return chunk.Decode()
	}
	return chunk.DecodeWith(&source.Shortcut{
		Read:   func(text []byte) map[string]any { return s.blocks.Read(text, source.DecodeObject) },
		Narrow: blocks.Narrow,
	})
}

// shared returns a Shared of the definition's own if it has no other.
func (d *Definition) shared() *Shared {
	if d.Shared != nil {
		return d.Shared
	}
	return &Shared{}
}
