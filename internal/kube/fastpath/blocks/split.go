package blocks

import (
	"bytes"
	"slices"
)

const key = "properties"

// longestLine keeps nesting below the parser's limit, which would count anew in each block.
const longestLine = 9000

// A visitor gets each line without its end, and the bytes of it that are its block's indentation.
type visitor struct {
	line         func(line []byte, indent int)
	enter, leave func()
}

// An indentation is that of a block's key, and of its first line.
type indentation struct{ key, first int }

// split reports whether each block means by itself what it means in its place.
func split(text []byte, v visitor) bool {
	if hasOddCharacter(text) {
		return false
	}
	open := []indentation{{key: -1}}
	lastKey := -1
	for line := range bytes.Lines(text) {
		line, isWhole := bytes.CutSuffix(line, []byte("\n"))
		line = bytes.TrimSuffix(line, []byte("\r"))
		indent := indentOf(line)
		content := line[indent:]
		if !isWhole || len(line) > longestLine {
			return false
		}
		if len(content) > 0 {
			if lastKey >= 0 && indent > lastKey {
				open = append(open, indentation{lastKey, indent})
				v.enter()
			}
			depth := len(open)
			for ; indent <= open[len(open)-1].key; open = open[:len(open)-1] {
				v.leave()
			}
			first := open[len(open)-1].first
			if indent < first || content[0] == '\t' && len(open) < depth || indent == first && isSpecialAtStart(content, len(open) > 1) {
				return false
			}
		}
		v.line(line, min(indent, open[len(open)-1].first))
		lastKey = -1
		if string(content) == key+":" {
			lastKey = indent
		}
	}
	for range open[1:] {
		v.leave()
	}
	return true
}

// isSpecialAtStart reports whether a line means something else in the first column, or changes the meaning of later blocks.
func isSpecialAtStart(line []byte, isInBlock bool) bool {
	isMarker := bytes.HasPrefix(line, []byte("---")) || bytes.HasPrefix(line, []byte("..."))
	return line[0] == '%' || line[0] == '\t' || isInBlock && isMarker
}

// hasOddCharacter looks for byte order marks, and for line breaks other than LF and CRLF.
func hasOddCharacter(text []byte) bool {
	has := func(odd string) bool { return bytes.Contains(text, []byte(odd)) }
	return slices.ContainsFunc([]string{"\ufeff", "\u0085", "\u2028", "\u2029"}, has) ||
		has("\r") && bytes.Count(text, []byte("\r")) != bytes.Count(text, []byte("\r\n"))
}
