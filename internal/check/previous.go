package check

import (
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/input/source"
)

// Previous holds what an earlier commit deploys. Two roots may have objects of
// one name for different clusters, so an object only updates that of its own root or file.
type Previous struct {
	// Prefix is what the names of that commit's files start with.
	Prefix string
	// IsGone says whether a root, by its key, or a file no longer gives objects.
	IsGone  func(scope string) bool
	objects map[objectKey][]*source.Document
}

func (p *Previous) scopeOf(doc *source.Document) string {
	if doc.Rendered != nil && doc.Rendered.Render != nil {
		return doc.Rendered.Render.Key
	}
	return strings.TrimPrefix(doc.Chunk.File.Name, p.Prefix)
}

func writtenKey(doc *source.Document) objectKey {
	const namespaced = true
	return keyOf(doc, namespaced)
}

// Add notes one object.
func (p *Previous) Add(doc *source.Document) {
	if p.objects == nil {
		p.objects = map[objectKey][]*source.Document{}
	}
	if doc.Name() != "" {
		p.objects[writtenKey(doc)] = append(p.objects[writtenKey(doc)], doc)
	}
}

// find returns the object that one of a root or file would replace, or nil.
func (p *Previous) find(key objectKey, scope string) *source.Document {
	candidates := p.objects[key]
	if i := slices.IndexFunc(candidates, func(old *source.Document) bool { return p.scopeOf(old) == scope }); i >= 0 {
		return candidates[i]
	}
	// The root or file was moved.
	moved := slices.DeleteFunc(slices.Clone(candidates), func(old *source.Document) bool { return !p.IsGone(p.scopeOf(old)) })
	if len(moved) == 1 {
		return moved[0]
	}
	return nil
}
