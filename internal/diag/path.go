package diag

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// A Step is a key of an object or an index into a list.
type Step struct {
	Key     string
	Index   int
	IsIndex bool
}

// MarshalJSON writes a key as a string and an index as a number.
func (s Step) MarshalJSON() ([]byte, error) {
	if s.IsIndex {
		return json.Marshal(s.Index)
	}
	return json.Marshal(s.Key)
}

// A Path leads from a document's root to a value. It stays structured until
// it is printed, since keys may contain dots.
type Path []Step

// Keys returns the path through the given keys.
func Keys(keys ...string) Path { return Path(nil).Key(keys...) }

// Key returns a new path that goes on through the given keys.
func (p Path) Key(keys ...string) Path {
	longer := append(make(Path, 0, len(p)+len(keys)), p...)
	for _, key := range keys {
		longer = append(longer, Step{Key: key})
	}
	return longer
}

// Index returns a new path to an item of the list at p.
func (p Path) Index(index int) Path {
	return p.Join(Path{{Index: index, IsIndex: true}})
}

// Join returns a new path that follows p and then tail.
func (p Path) Join(tail Path) Path { return slices.Concat(p, tail) }

// Parent returns p without its last step. The root is its own parent.
func (p Path) Parent() Path { return slices.Clip(p[:max(len(p)-1, 0)]) }

// Last returns the last key, or "" at the root and at a list item.
func (p Path) Last() string {
	if len(p) == 0 {
		return ""
	}
	return p[len(p)-1].Key
}

// HasPrefix reports whether p is prefix or lies below it.
func (p Path) HasPrefix(prefix Path) bool {
	return len(p) >= len(prefix) && slices.Equal(p[:len(prefix)], prefix)
}

// In returns the JSON value that p leads to from root.
func (p Path) In(root any) (value any, found bool) {
	value = root
	for _, step := range p {
		if step.IsIndex {
			list, _ := value.([]any)
			if step.Index < 0 || step.Index >= len(list) {
				return nil, false
			}
			value = list[step.Index]
			continue
		}
		object, _ := value.(map[string]any)
		value, found = object[step.Key]
		if !found {
			return nil, false
		}
	}
	return value, true
}

// Text returns the string that p leads to from root, or "".
func (p Path) Text(root any) string {
	value, _ := p.In(root)
	text, _ := value.(string)
	return text
}

// String spells the path for people, without ambiguity: spec.ports[0]["a.b"].
func (p Path) String() string {
	return p.spell(func(key string) bool { return key == "" || strings.ContainsAny(key, ".[]\" \t\r\n") })
}

// Dotted spells the path as the server's decoder does: spec.ports[0].a.b.
func (p Path) Dotted() string {
	return p.spell(func(string) bool { return false })
}

func (p Path) spell(quote func(key string) bool) string {
	var text strings.Builder
	for i, step := range p {
		switch {
		case step.IsIndex:
			text.WriteString("[" + strconv.Itoa(step.Index) + "]")
		case quote(step.Key):
			text.WriteString("[" + strconv.Quote(step.Key) + "]")
		case i > 0:
			text.WriteString("." + step.Key)
		default:
			text.WriteString(step.Key)
		}
	}
	return text.String()
}
