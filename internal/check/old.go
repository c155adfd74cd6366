package check

import (
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/write"
)

// oldObjects holds what the cluster is said to hold already.
type oldObjects map[objectKey]*source.Document

type objectKey struct {
	group, kind, namespace, name string
}

func keyOf(doc *source.Document, namespaced bool) objectKey {
	group, _ := doc.GroupVersion()
	return objectKey{group, doc.Kind(), write.Namespace(doc.Namespace(), namespaced), doc.Name()}
}

// add files the object under both scopes, since its CRD may not be known yet.
func (o oldObjects) add(doc *source.Document) {
	if doc.Name() == "" {
		return
	}
	for _, namespaced := range []bool{true, false} {
		key := keyOf(doc, namespaced)
		// Of two, the first by file name wins, so that the order of paths does not matter.
		if rival := o[key]; rival == nil || doc.Chunk.File.Name <= rival.Chunk.File.Name {
			o[key] = doc
		}
	}
}

// findByName returns an object of doc's kind and name in any namespace, or nil.
func (o oldObjects) findByName(doc *source.Document) *source.Document {
	const namespaced = false
	return o[keyOf(doc, namespaced)]
}
