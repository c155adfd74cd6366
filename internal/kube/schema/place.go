package schema

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// A Place is a path into a schema, taken apart.
type Place struct {
	Owner   diag.Path // to the last node on the way that is outside all junctors
	Node    diag.Path // to the last node on the way
	Rest    diag.Path // from there: a keyword, and whatever lies below it
	Subject string    // the field that Owner describes, such as spec.ports[*]
	Junctor string    // the outermost junctor on the way, or ""
}

// Keyword returns the keyword that the path ends in or below, or "".
func (p Place) Keyword() string {
	if len(p.Rest) == 0 {
		return ""
	}
	return p.Rest[0].Key
}

// Split takes apart a path from the root schema.
func Split(path diag.Path) Place {
	var place Place
	var subject []byte
	at := 0
	for length := hopLength(path); length > 0; length = hopLength(path[at:]) {
		keyword := path[at].Key
		at += length
		if place.Junctor == "" && IsJunctor(keyword) {
			place.Junctor = keyword
		}
		if place.Junctor != "" {
			continue
		}
		place.Owner = path[:at:at]
		switch keyword {
		case Items:
			subject = append(subject, "[*]"...)
		case AdditionalProperties:
			subject = append(subject, ".*"...)
		default:
			name := diag.Keys(path[at-1].Key).String()
			if len(subject) > 0 && name[0] != '[' {
				subject = append(subject, '.')
			}
			subject = append(subject, name...)
		}
	}
	place.Node = path[:at:at]
	place.Rest = path[at:]
	place.Subject = string(subject)
	if place.Subject == "" {
		place.Subject = "the root"
	}
	return place
}

// hopLength returns how many steps lead to the next node, or 0.
func hopLength(path diag.Path) int {
	if len(path) == 0 {
		return 0
	}
	switch path[0].Key {
	case Items, AdditionalProperties, Not:
		return 1
	case Properties, AllOf, AnyOf, OneOf:
		if len(path) > 1 {
			return 2
		}
	}
	return 0
}

// At returns the node at a path from the root schema, or nil.
func At(root *Props, path diag.Path) *Props {
	for length := hopLength(path); length > 0 && root != nil; length = hopLength(path) {
		switch keyword := path[0].Key; keyword {
		case Items:
			root = ItemsOf(root)
		case AdditionalProperties:
			root = ValuesOf(root)
		case Not:
			root = root.Not
		case Properties:
			property, declared := root.Properties[path[1].Key]
			root = &property
			if !declared {
				return nil
			}
		default:
			branches := map[string][]Props{AllOf: root.AllOf, AnyOf: root.AnyOf, OneOf: root.OneOf}[keyword]
			if path[1].Index >= len(branches) {
				return nil
			}
			root = &branches[path[1].Index]
		}
		path = path[length:]
	}
	return root
}

// ServerPath spells a path into a schema as the server's validation does,
// with the names of properties in brackets.
func ServerPath(root *field.Path, path diag.Path) *field.Path {
	for i := 0; i < len(path); i++ {
		switch step := path[i]; {
		case step.IsIndex:
			root = root.Index(step.Index)
		case step.Key == Properties && i+1 < len(path):
			i++
			root = root.Child(Properties).Key(path[i].Key)
		default:
			root = root.Child(step.Key)
		}
	}
	return root
}
