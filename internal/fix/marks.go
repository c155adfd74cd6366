package fix

import (
	"bytes"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

// What fix opens is marked, so that --prune can close it later and leave alone
// what the author opened. YAML has a comment for that. JSON has none, so there
// an annotation lists the places.
const (
	markComment    = "opened by crdsmith fix"
	markAnnotation = "crdsmith/opened"
)

var markedKeys = []string{schema.PreserveUnknown, "nullable"}

func mayHaveMarks(chunk *source.Chunk) bool {
	return bytes.Contains(chunk.Text, []byte(markComment)) || bytes.Contains(chunk.Text, []byte("/opened"))
}

func (r *repairer) setMarked(fields object, key string) {
	fields[key] = true
	r.editor.Comment(fields, key, markComment)
}

func (r *repairer) isMarked(n *node, key string) bool {
	return n.is(key) && r.editor.HasComment(n.fields, key, markComment)
}

func (r *repairer) clearMarked(n *node, key string) {
	delete(n.fields, key)
	r.editor.Uncomment(n.fields, key)
}

// eachMarkable visits each key that can be marked, with its name in the annotation.
func (r *repairer) eachMarkable(visit func(n *node, key, name string)) {
	for _, root := range r.schemas() {
		version := text(root.versions[0]["name"])
		root.walk(func(n *node) {
			for _, key := range markedKeys {
				if n.is(key) {
					name := version + ":" + strings.TrimPrefix(n.subject(), "the root")
					if key == "nullable" {
						name += "?"
					}
					visit(n, key, name)
				}
			}
		})
	}
}

func (r *repairer) readMarks() {
	listed := map[string]bool{}
	for name := range strings.SplitSeq(text(child(child(r.crd, "metadata"), "annotations")[markAnnotation]), ",") {
		listed[name] = true
	}
	r.eachMarkable(func(n *node, key, name string) {
		if listed[name] {
			r.editor.Comment(n.fields, key, markComment)
		}
	})
}

func (r *repairer) writeMarks() {
	metadata := child(r.crd, "metadata")
	usesAnnotation := r.doc.Chunk.IsJSON || child(metadata, "annotations")[markAnnotation] != nil
	if len(r.repairs) == 0 || metadata == nil || !usesAnnotation {
		return
	}
	// Annotations hold 256 KiB. A place that is left out just stays open.
	const room = 128 << 10
	var names []string
	size := 0
	r.eachMarkable(func(n *node, key, name string) {
		if r.isMarked(n, key) && size+len(name) < room {
			names = append(names, name)
			size += len(name) + len(",")
		}
	})
	if len(names) == 0 {
		removeAnnotation(metadata, markAnnotation)
	} else {
		ensure(metadata, "annotations")[markAnnotation] = strings.Join(slices.Compact(names), ",")
	}
}
