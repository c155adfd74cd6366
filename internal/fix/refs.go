package fix

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

// maxInlinedNodes stops references that multiply exponentially. A larger schema
// would not fit in a request.
const maxInlinedNodes = 50_000

// inlineReferences replaces each local $ref with what it points at.
func (r *repairer) inlineReferences(root *node) {
	var original object // what references point into, before any is inlined
	// chains holds, for a node that came from a reference, those that led to it.
	chains := map[*node][]string{}
	budget, unresolved := maxInlinedNodes, false
	before := len(r.repairs)
	root.walk(func(n *node) {
		chains[n] = chains[n.parent]
		if len(chains[n]) > 0 {
			budget--
		}
		for n.has("$ref") && budget > 0 {
			if original == nil {
				original = r.editor.Clone(root.fields).(object)
			}
			reference := text(n.fields["$ref"])
			target := resolve(original, reference)
			if target == nil {
				unresolved = true
				return
			}
			delete(n.fields, "$ref")
			if slices.Contains(chains[n], reference) || reference == "#" {
				r.note(diag.Loosened, n, "$ref", "%s is no longer checked, because it refers to itself through %s and a CRD cannot recurse", n.subject(), reference)
				target = object{schema.PreserveUnknown: true, "type": target["type"]}
			} else {
				r.note(diag.Same, n, "$ref", "wrote %s out in %s, since a CRD cannot have $ref", reference, n.subject())
			}
			chains[n] = append(slices.Clip(chains[n]), reference)
			for key, value := range target {
				if !n.has(key) && value != nil {
					n.fields[key] = r.editor.Clone(value)
				}
			}
		}
	})
	if budget <= 0 {
		clear(root.fields)
		maps.Copy(root.fields, original)
		r.repairs = r.repairs[:before]
		return
	}
	root.walk(func(n *node) {
		for _, key := range []string{"definitions", "$defs"} {
			if _, found := n.fields[key]; found && !unresolved {
				r.note(diag.Same, n, key, "removed %s, to which nothing refers any more", key)
				delete(n.fields, key)
			}
		}
	})
}

// resolve follows a JSON pointer within the schema.
func resolve(root object, reference string) object {
	pointer, isLocal := strings.CutPrefix(reference, "#")
	pointer, err := url.PathUnescape(pointer)
	if !isLocal || err != nil || pointer != "" && pointer[0] != '/' {
		return nil
	}
	for _, key := range strings.Split(pointer, "/")[1:] {
		root = child(root, strings.NewReplacer("~1", "/", "~0", "~").Replace(key))
	}
	return root
}
