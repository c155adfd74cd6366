package example

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/crdsmith/crdsmith/internal/solver/logic"
)

// tries bounds the work on an object, which is the more for each try the larger it is.
func tries(object map[string]any) int {
	text, _ := json.Marshal(object) // JSON values always encode
	return 10 + 300/(1+len(text)/4096)
}

// An ItemPolicy says whether Shrink takes items out of lists.
type ItemPolicy bool

// The policies.
const (
	KeepItems ItemPolicy = true
	CutItems  ItemPolicy = false
)

// Shrink takes out of an object, in place, whatever it still serves without.
// The object keeps its type and its name.
func Shrink(object map[string]any, items ItemPolicy, serves func() bool) {
	s := shrinker{items: items, tries: tries(object), serves: func() bool {
		metadata, _ := object["metadata"].(map[string]any)
		return object["apiVersion"] != nil && object["kind"] != nil && metadata["name"] != nil && serves()
	}}
	// A field may be needed only by one that goes later.
	for s.changed = true; s.changed; {
		s.changed = false
		s.fields(object)
	}
}

type shrinker struct {
	items   ItemPolicy
	serves  func() bool
	tries   int
	changed bool
}

func (s *shrinker) survives() bool {
	s.tries--
	survives := s.tries >= 0 && s.serves()
	s.changed = s.changed || survives
	return survives
}

func (s *shrinker) fields(object map[string]any) {
	var needed []string
	for _, name := range slices.Sorted(maps.Keys(object)) {
		value := object[name]
		if delete(object, name); !s.survives() {
			object[name], needed = value, append(needed, name)
		}
	}
	for _, name := range needed {
		s.value(object[name], func(list []any) { object[name] = list })
	}
}

func (s *shrinker) value(value any, replace func([]any)) {
	switch value := value.(type) {
	case map[string]any:
		s.fields(value)
	case []any:
		for i := len(value) - 1; s.items == CutItems && i >= 0 && s.tries > 0; i-- {
			shorter := slices.Delete(slices.Clone(value), i, i+1)
			if replace(shorter); s.survives() {
				value = shorter
			}
		}
		replace(value)
		for i := range value {
			s.value(value[i], func(list []any) { value[i] = list })
		}
	}
}

// Reword replaces, in place, the odd strings that a random search leaves, where plain ones serve as well.
func Reword(object map[string]any, serves func() bool) {
	places := map[string][]func(string){} // equal strings may have to stay equal
	var gather func(value any, set func(string))
	gather = func(value any, set func(string)) {
		switch value := value.(type) {
		case map[string]any:
			for name, child := range value {
				if name != "apiVersion" && name != "kind" {
					gather(child, func(text string) { value[name] = text })
				}
			}
		case []any:
			for i, child := range value {
				gather(child, func(text string) { value[i] = text })
			}
		case string:
			places[value] = append(places[value], set)
		}
	}
	gather(object, nil)
	serial := 0
	for _, odd := range slices.Sorted(maps.Keys(places))[:min(len(places), tries(object)/10)] {
		plain := logic.Numbered(logic.Placeholder, serial)
		if isWord := !strings.ContainsFunc(odd, isSign); isWord && len(odd) <= len(plain) || strings.HasPrefix(odd, logic.Placeholder) {
			continue
		}
		setAll := func(text string) {
			for _, set := range places[odd] {
				set(text)
			}
		}
		if setAll(plain); serves() {
			serial++
		} else {
			setAll(odd)
		}
	}
}

func isSign(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
