// Package explain words the faults that CRDs and resources have in common:
// values of the wrong type, and fields that their schema does not know.
package explain

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"

	"github.com/crdsmith/crdsmith/internal/diag"
)

const (
	longestValue = 60 // code points of a value that a message repeats
	longestList  = 20 // entries that a message lists
)

// Subject names the value at a path.
func Subject(path diag.Path) string {
	if len(path) == 0 {
		return "the object"
	}
	return path.String()
}

// Value spells a JSON value briefly.
func Value(value any) string {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(value) != nil {
		return fmt.Sprint(value)
	}
	return Shorten(strings.TrimSpace(text.String()), longestValue)
}

// Shorten cuts a text to so many code points.
func Shorten(text string, limit int) string {
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	return string([]rune(text)[:limit-1]) + "…"
}

// Describe names a JSON value with its type: the number 3, a list.
func Describe(value any) string {
	switch value.(type) {
	case nil:
		return "null"
	case bool:
		return "the boolean " + Value(value)
	case string:
		return "the string " + Value(value)
	case []any:
		return "a list"
	case map[string]any:
		return "an object"
	}
	return "the number " + Value(value)
}

// List joins words with commas and a conjunction, and cuts a long list short.
func List(words []string, conjunction string) string {
	if len(words) > longestList {
		return fmt.Sprintf("%s %s %d more", strings.Join(words[:longestList], ", "), conjunction, len(words)-longestList)
	}
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " " + conjunction + " " + words[len(words)-1]
}

// Count writes a number with its noun: 1 item, 2 items.
func Count[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Closest returns the candidate that word is most likely a misspelling of.
func Closest(word string, candidates []string) (string, bool) {
	best, distance := closest(word, candidates)
	return best, distance <= tolerance(word)
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

func fold(word string) string { return separators.Replace(strings.ToLower(word)) }

// tolerance grows with the word, since short words are all close to each other.
func tolerance(word string) int { return min(len(word)/3, 3) }

func closest(word string, candidates []string) (best string, distance int) {
	distance = len(word) + 1
	folded := fold(word)
	for _, candidate := range slices.Sorted(slices.Values(candidates)) {
		other := fold(candidate)
		if gap := len(folded) - len(other); max(gap, -gap) > tolerance(word) {
			continue
		}
		d := levenshtein.ComputeDistance(folded, other)
		if d == 2 && slices.Equal(sortedBytes(folded), sortedBytes(other)) {
			d = 1 // two letters swapped
		}
		if d < distance {
			best, distance = candidate, d
		}
	}
	return best, distance
}

func sortedBytes(word string) []byte { return slices.Sorted(slices.Values([]byte(word))) }
