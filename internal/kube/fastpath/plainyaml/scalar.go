package plainyaml

import (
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
		return text
	}
	if text == "0" || '1' <= text[0] && text[0] <= '9' && len(text) < 16 && strings.Trim(text, digits) == "" {
		whole, _ := strconv.ParseInt(text, 10, 64)
		return whole
	}
	value, isRead := source.DecodeObject([]byte("k: " + text + "\n"))["k"]
	r.decline(!isRead)
	return value
}

// isPlainlyText reports whether a plain scalar starts with a letter that no boolean or null starts with, or is longer than those.
func isPlainlyText(text string) bool {
	return text != "" && 'a' <= text[0] && text[0] <= 'z' && (len(text) > len("false") || !strings.ContainsRune("tfyno", rune(text[0])))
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
