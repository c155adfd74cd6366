package example

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/crdsmith/crdsmith/internal/solver/logic"
)

// maxTries bounds the attempts to simplify an object. A larger one gets fewer, since each costs more.
func maxTries(object map[string]any) int {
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

// Shrink removes from an object, in place, each field or item without which
// stillWorks holds. The object keeps its type and its name.
func Shrink(object map[string]any, items ItemPolicy, stillWorks func() bool) {
	s := shrinker{items: items, tries: maxTries(object), stillWorks: func() bool {
		metadata, _ := object["metadata"].(map[string]any)
		return object["apiVersion"] != nil && object["kind"] != nil && metadata["name"] != nil && stillWorks()
	}}
	// Removing one field can make an earlier one unnecessary, so repeat until nothing changes.
	for s.changed = true; s.changed; {
		s.changed = false
		s.fields(object)
	}
}

type shrinker struct {
	items      ItemPolicy
	stillWorks func() bool
	tries      int
	changed    bool
}

// survives reports whether the last removal can stay.
func (s *shrinker) survives() bool {
	s.tries--
	survives := s.tries >= 0 && s.stillWorks()
	s.changed = s.changed || survives
	return survives
}

func (s *shrinker) fields(object map[string]any) {
	var needed []string
	for _, name := range slices.Sorted(maps.Keys(object)) {
		value := object[name]
		delete(object, name)
		if !s.survives() {
			object[name] = value
			needed = append(needed, name)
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
			replace(shorter)
			if s.survives() {
				value = shorter
			}
		}
		replace(value)
		for i := range value {
			s.value(value[i], func(list []any) { value[i] = list })
		}
	}
}

// SimplifyStrings replaces, in place, the odd strings that a random search
// leaves by placeholders, wherever stillWorks holds afterwards.
func SimplifyStrings(object map[string]any, stillWorks func() bool) {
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
	for _, odd := range slices.Sorted(maps.Keys(places))[:min(len(places), maxTries(object)/10)] {
		plain := logic.Numbered(logic.Placeholder, serial)
		isShortWord := !strings.ContainsFunc(odd, isSymbol) && len(odd) <= len(plain)
		if isShortWord || strings.HasPrefix(odd, logic.Placeholder) {
			continue
		}
		setAll := func(text string) {
			for _, set := range places[odd] {
				set(text)
			}
		}
		setAll(plain)
		if stillWorks() {
			serial++
		} else {
			setAll(odd)
		}
	}
}

func isSymbol(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
