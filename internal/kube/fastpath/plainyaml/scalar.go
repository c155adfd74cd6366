package plainyaml

import (
	"hash/maphash"
	"strconv"
	"strings"

	"github.com/crdsmith/crdsmith/internal/input/source"
)

// unquoted returns the value that YAML 1.1 gives a plain scalar. It asks kubectl's parser about all but the simplest numbers.
func (r *reader) unquoted(text string) any {
	switch text {
	case "true", "True", "TRUE", "y", "Y", "yes", "Yes", "YES", "on", "On", "ON":
		return true
	case "false", "False", "FALSE", "n", "N", "no", "No", "NO", "off", "Off", "OFF":
		return false
	case "", "~", "null", "Null", "NULL":
		return nil
	}
	if !mayBeNumber(text) {
		return r.words.text(text)
	}
	if text == "0" || '1' <= text[0] && text[0] <= '9' && len(text) < 16 && strings.Trim(text, digits) == "" {
		whole, _ := strconv.ParseInt(text, 10, 64)
		return whole
	}
	value, isRead := source.DecodeObject([]byte("k: " + text + "\n"))["k"]
	r.decline(!isRead)
	return value
}

const digits = "0123456789"

// mayBeNumber errs only towards yes. An address or a version has more than one dot.
func mayBeNumber(text string) bool {
	if first := text[0]; first > '9' || first < '+' {
		return false
	}
	isSpecial := strings.HasPrefix(strings.TrimLeft(text, "+-"), ".") && len(text) <= len("-.inf")
	return isSpecial || strings.Trim(text, digits+"abcdefABCDEFxXoO_+-.") == "" && strings.Count(text, ".") < 2
}

// words hands out the same string for a short text that keeps coming, such as a key.
type words [2048]any

var wordSeed = maphash.MakeSeed()

// text returns a copy, since the library's strings point into its input.
func (w *words) text(text string) any {
	const longest = 32
	if len(text) > longest {
		return strings.Clone(text)
	}
	slot := &w[maphash.String(wordSeed, text)%uint64(len(w))]
	if known, isSet := (*slot).(string); !isSet || known != text {
		*slot = strings.Clone(text)
	}
	return *slot
}
