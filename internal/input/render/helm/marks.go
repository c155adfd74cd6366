package helm

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// A mark in the output names the site that wrote what follows. It stands right
// before a visible character, so that trimming and indenting work as without it.
type mark struct {
	column int // in the output without marks, in code points from 1
	site   int
	offset int // in the template, of a text; or one of the two below
}

const (
	inlineValue = -1
	blockValue  = -2 // an action's output with a line break
)

// Marks lie between two characters for private use.
const markStart, markEnd = "\ue000", "\ue001"

func withMark(text string, site, offset int) string {
	visible := strings.TrimLeftFunc(text, unicode.IsSpace)
	if visible == "" {
		return text
	}
	indent := text[:len(text)-len(visible)]
	if offset >= 0 {
		offset += len(indent)
	}
	return fmt.Sprint(indent, markStart, site, ":", offset, markEnd, visible)
}

func markText(id int, s *site) string {
	if !s.isText {
		return markStart + strconv.Itoa(id) + ":" + strconv.Itoa(blockValue) + markEnd
	}
	var marked strings.Builder
	offset := s.offset
	for line := range strings.Lines(s.text) {
		marked.WriteString(withMark(line, id, offset))
		offset += len(line)
	}
	return marked.String()
}

func markValue(id int, text string) string {
	if strings.Contains(text, "\n") {
		return withMark(text, id, blockValue)
	}
	return withMark(text, id, inlineValue)
}

// A markedText is the output of a template with marks.
type markedText struct {
	// lines and plain return it, and the output without marks, by line.
	lines, plain func() []string
}

func (r *rendering) renderMarked(depth int) map[string]*markedText {
	// Marks may change what a template does. Each line is compared before it is used.
	outputs, _ := r.execute(r.newRun(depth), r.values)
	texts := map[string]*markedText{}
	for name, output := range outputs {
		texts[name] = &markedText{
			lines: sync.OnceValue(func() []string { return strings.Split(output, "\n") }),
			plain: sync.OnceValue(func() []string { return strings.Split(r.outputs[name], "\n") }),
		}
	}
	return texts
}

// marksOn returns the marks of a line, from 1, and whether that line is the same without them.
func (t *markedText) marksOn(number int) (marks []mark, isSame bool) {
	if t == nil || len(t.lines()) != len(t.plain()) || number < 1 || number > len(t.lines()) {
		return nil, false
	}
	pieces := strings.Split(t.lines()[number-1], markStart)
	text := pieces[0]
	for _, piece := range pieces[1:] {
		numbers, rest, _ := strings.Cut(piece, markEnd)
		m := mark{column: utf8.RuneCountInString(text) + 1}
		if _, err := fmt.Sscanf(numbers, "%d:%d", &m.site, &m.offset); err != nil {
			return nil, false
		}
		marks, text = append(marks, m), text+rest
	}
	return marks, text == t.plain()[number-1]
}

// markAt returns the last mark up to a place, and whether that place is on its line.
func (t *markedText) markAt(line, column int) (last mark, isOnLine, found bool) {
	marks, isSame := t.marksOn(line)
	if !isSame {
		return last, false, false
	}
	for _, m := range marks {
		if m.column <= column || !found {
			last, found = m, true
		}
	}
	if found && (last.column <= column || strings.TrimSpace(t.plain()[line-1][:min(last.column-1, len(t.plain()[line-1]))]) == "") {
		return last, true, true
	}
	for above := line - 1; above > 0; above-- {
		if marks, _ := t.marksOn(above); len(marks) > 0 {
			last = marks[len(marks)-1]
			return last, false, last.offset < 0
		}
	}
	return last, false, false
}
