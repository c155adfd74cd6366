package plainyaml

import (
	"bytes"
	"unicode/utf8"
)

// isPlainText reports whether a text has whole lines of printable characters, and no marker but one at its start.
func isPlainText(text []byte) bool {
	text = bytes.TrimPrefix(text, []byte("---\n"))
	if bytes.Contains(text, []byte(`\/`)) { // an escape that YAML 1.1 lacks
		return false
	}
	for line := range bytes.Lines(text) {
		line, isWhole := bytes.CutSuffix(line, []byte("\n"))
		isMarker := bytes.HasPrefix(line, []byte("---")) || bytes.HasPrefix(line, []byte("...")) || bytes.HasPrefix(line, []byte("%"))
		// The two parsers differ on some blanks and escapes beside a line break.
		hasOddEnd := bytes.HasSuffix(line, []byte(" ")) && len(bytes.TrimLeft(line, " ")) == 0
		if !isWhole || isMarker || hasOddEnd || !isPrintable(line) {
			return false
		}
	}
	return true
}

func isPrintable(line []byte) bool {
	for i := 0; i < len(line); i++ {
		if line[i]-' ' <= '~'-' ' {
			continue
		}
		r, size := utf8.DecodeRune(line[i:])
		if r < '\u00a0' || r == '\u2028' || r == '\u2029' || r == '\ufeff' || '\ufffd' <= r && r <= '\uffff' {
			return false
		}
		i += size - 1
	}
	return true
}
