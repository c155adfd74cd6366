package example

import (
	"regexp/syntax"
	"unicode"
)

// matches proposes strings for a pattern. It passes over assertions such as
// \b, so the caller must test them.
func matches(pattern string, minLength, serial int) (proposals []string) {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if pattern == "" || err != nil {
		return nil
	}
	for branch := range 3 {
		shortest := speller{branch: branch, serial: serial}
		shortest.spell(parsed)
		longer := speller{branch: branch, serial: serial, missing: max(minLength, 1) - len(shortest.text)}
		longer.spell(parsed)
		text := longer.text
		// A pattern without anchors allows padding.
		for len(text) < minLength {
			text = append(text, 'x')
		}
		proposals = append(proposals, string(text))
	}
	return proposals
}

type speller struct {
	text    []rune
	branch  int // which alternative to take
	serial  int // spent on the characters of classes
	missing int // characters to gain from optional repeats
}

func (s *speller) spell(re *syntax.Regexp) {
	if len(s.text) > maxText {
		return
	}
	switch re.Op {
	case syntax.OpLiteral:
		s.text = append(s.text, re.Rune...)
	case syntax.OpCharClass:
		s.oneOf(re.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		s.oneOf([]rune{'a', 'z'})
	case syntax.OpAlternate:
		s.spell(re.Sub[s.branch%len(re.Sub)])
	case syntax.OpQuest:
		s.repeat(re.Sub[0], 0, 1)
	case syntax.OpStar:
		s.repeat(re.Sub[0], 0, -1)
	case syntax.OpPlus:
		s.repeat(re.Sub[0], 1, -1)
	case syntax.OpRepeat:
		s.repeat(re.Sub[0], re.Min, re.Max)
	default:
		for _, sub := range re.Sub {
			s.spell(sub)
		}
	}
}

// repeat takes a negative most for no limit.
func (s *speller) repeat(re *syntax.Regexp, least, most int) {
	for range least {
		s.spell(re)
	}
	for n := least; s.missing > 0 && (most < 0 || n < most); n++ {
		length, missing := len(s.text), s.missing
		s.missing = 0 // so that inner repeats do not count the same characters
		s.spell(re)
		if s.missing = missing - (len(s.text) - length); s.missing == missing {
			return
		}
	}
}

// oneOf adds a character from pairs of bounds, a readable one if there is any.
func (s *speller) oneOf(ranges []rune) {
	var options []rune
	for _, r := range "abcdefghijklmnopqrstuvwxyz1234567890ABCDEFGHIJKLMNOPQRSTUVWXYZ-_./" {
		for i := 0; i < len(ranges); i += 2 {
			if ranges[i] <= r && r <= ranges[i+1] {
				options = append(options, r)
			}
		}
	}
	for i := 0; i < len(ranges) && len(options) == 0; i++ {
		if unicode.IsPrint(ranges[i]) || i == len(ranges)-1 {
			options = append(options, ranges[i])
		}
	}
	if len(options) > 0 {
		s.text = append(s.text, options[s.serial%len(options)])
		s.serial /= len(options)
	}
}
