package automaton

import (
	"cmp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
)

// A class holds characters that no pattern tells apart, the most readable first.
type class []span

type span struct{ first, last rune }

const (
	readable       = "abcdefghijklmnopqrstuvwxyz0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ-_./:"
	firstSurrogate = 0xD800
	lastSurrogate  = 0xDFFF
)

// rank is lower for characters that read better in an example.
func rank(r rune) int {
	switch i := strings.IndexRune(readable, r); {
	case i >= 0:
		return i
	case unicode.IsPrint(r) && r != ' ':
		return len(readable) + int(r)
	case r == ' ' || r == '\n':
		return unicode.MaxRune * 2
	}
	return unicode.MaxRune*2 + 1 + int(r)
}

// alphabet divides all characters into classes, the most readable first.
func alphabet(programs []*syntax.Prog) []class {
	tests := runeTests(programs)
	starts := []rune{firstSurrogate, lastSurrogate + 1, 'é', unicode.MaxRune + 1}
	for r := range rune(unicode.MaxASCII + 2) {
		starts = append(starts, r)
	}
	for _, test := range tests {
		if len(test.Rune) == 1 { // it may ignore case
			first := test.Rune[0]
			starts = append(starts, first, first+1)
			for r := unicode.SimpleFold(first); r != first; r = unicode.SimpleFold(r) {
				starts = append(starts, r, r+1)
			}
		}
		for i := 1; i < len(test.Rune); i += 2 {
			starts = append(starts, test.Rune[i-1], test.Rune[i]+1)
		}
	}
	slices.Sort(starts)
	starts = slices.Compact(starts)
	var spans []span
	for i, first := range starts[:len(starts)-1] {
		if first < firstSurrogate || first > lastSurrogate {
			spans = append(spans, span{first, starts[i+1] - 1})
		}
	}
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Compare(rank(a.first), rank(b.first)) })

	var classes []class
	indexes := map[string]int{}
	for _, s := range spans {
		signature := []byte{byte(representative(s.first))}
		for _, test := range tests {
			signature = append(signature, 0)
			if test.MatchRune(s.first) {
				signature[len(signature)-1] = 1
			}
		}
		index, known := indexes[string(signature)]
		if !known {
			index = len(classes)
			classes = append(classes, nil)
			indexes[string(signature)] = index
		}
		classes[index] = append(classes[index], s)
	}
	return classes
}

// runeTests returns the distinct instructions that read a character.
func runeTests(programs []*syntax.Prog) (tests []*syntax.Inst) {
	for _, program := range programs {
		for i := range program.Inst {
			inst := &program.Inst[i]
			isSame := func(t *syntax.Inst) bool { return t.Arg == inst.Arg && slices.Equal(t.Rune, inst.Rune) }
			if len(inst.Rune) > 0 && !slices.ContainsFunc(tests, isSame) {
				tests = append(tests, inst)
			}
		}
	}
	return tests
}

// representative returns one character for all that ^, $ and \b treat alike.
func representative(r rune) rune {
	switch {
	case r == '\n':
		return r
	case syntax.IsWordChar(r):
		return 'a'
	}
	return ' '
}
