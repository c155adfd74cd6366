// Package prose writes values, lists and counts into messages, and finds the
// word that a misspelling stands for.
package prose

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/crdsmith/crdsmith/internal/diag"
)

const (
	// LongestValue is how many code points of a value a message repeats.
	LongestValue = 60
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
	return Shorten(strings.TrimSpace(text.String()), LongestValue)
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

// Quoted quotes each word.
func Quoted(words []string) []string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = strconv.Quote(word)
	}
	return quoted
}
