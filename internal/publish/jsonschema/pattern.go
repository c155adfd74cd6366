package jsonschema

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
)

// A Unicode class is spelt out range by range, in some kilobytes.
const maxPatternBytes = 64 << 10

var (
	// plain matches patterns made of tokens that both dialects read alike.
	plain = regexp.MustCompile(`^(?:[\w :,/@=#%~|^$*+?()-]|\\[dw./+*?()|$^\[\]\\]|\{(?:0|[1-9]\d*)(?:,(?:0|[1-9]\d*)?)?\}|\[\^?(?:[\w :,/@=#%~.*+-]|\\\.)+\])*$`)
	// flagOrRepeatedAnchor finds what those tokens can spell only in RE2.
	flagOrRepeatedAnchor = regexp.MustCompile(`\(\?[^:]|[$^][*+?{]`)
	repeatedGroup        = regexp.MustCompile(`\)[*+{]`)
)

// portable rewrites an RE2 pattern so that it means the same in RE2, which
// kubeconform uses, and in ECMAScript with the u flag, which editors use.
func portable(pattern string) (string, error) {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return "", errors.New("it is not a regular expression")
	}
	isSlow := mayTakeExponentialTime(tree)
	if isSlow {
		unnest(tree)
	}
	if isSlow && mayTakeExponentialTime(tree) {
		return "", errors.New("it can match one text in many ways, so an editor could take minutes to refuse a short string")
	}
	// The parser merges alternatives that overlap, so only its tree is known to be quick.
	repeatsAlternatives := strings.Contains(pattern, "|") && repeatedGroup.MatchString(pattern)
	if plain.MatchString(pattern) && !flagOrRepeatedAnchor.MatchString(pattern) && !repeatsAlternatives && !isSlow {
		return pattern, nil
	}
	var p printer
	p.print(tree)
	if p.err != nil {
		return "", p.err
	}
	if _, err := syntax.Parse(p.String(), syntax.Perl); err != nil || p.Len() > maxPatternBytes {
		return "", errors.New("its translation is too large")
	}
	return p.String(), nil
}

type printer struct {
	strings.Builder
	err error
}

var fixedSpellings = map[syntax.Op]string{
	syntax.OpNoMatch: `[^\s\S]`, syntax.OpEmptyMatch: `(?:)`,
	syntax.OpAnyChar: `[\s\S]`, syntax.OpAnyCharNotNL: `[^\n]`,
	syntax.OpBeginText: `^`, syntax.OpEndText: `$`,
	syntax.OpWordBoundary: `\b`, syntax.OpNoWordBoundary: `\B`,
}

var quantifiers = map[syntax.Op]string{syntax.OpStar: "*", syntax.OpPlus: "+", syntax.OpQuest: "?"}

// print leaves out captures and greed, which do not change what matches.
func (p *printer) print(re *syntax.Regexp) {
	if p.Len() > maxPatternBytes {
		return
	}
	switch re.Op {
	case syntax.OpBeginLine, syntax.OpEndLine:
		p.err = errors.New("ECMAScript and RE2 share no spelling for ^ and $ under (?m)")
	case syntax.OpLiteral:
		for _, r := range re.Rune {
			p.literal(r, re.Flags&syntax.FoldCase != 0)
		}
	case syntax.OpCharClass:
		p.class(re.Rune)
	case syntax.OpCapture:
		p.group(re.Sub[0])
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			if sub.Op == syntax.OpAlternate {
				p.group(sub)
			} else {
				p.print(sub)
			}
		}
	case syntax.OpAlternate:
		for i, sub := range re.Sub {
			if i > 0 {
				p.WriteByte('|')
			}
			p.print(sub)
		}
	case syntax.OpStar, syntax.OpPlus, syntax.OpQuest, syntax.OpRepeat:
		if isAtom(re.Sub[0]) {
			p.print(re.Sub[0])
		} else {
			p.group(re.Sub[0])
		}
		switch {
		case re.Op != syntax.OpRepeat:
			p.WriteString(quantifiers[re.Op])
		case re.Max < 0:
			fmt.Fprintf(p, "{%d,}", re.Min)
		default:
			fmt.Fprintf(p, "{%d,%d}", re.Min, re.Max)
		}
	default:
		p.WriteString(fixedSpellings[re.Op])
	}
}

func isAtom(re *syntax.Regexp) bool {
	return re.Op == syntax.OpLiteral && len(re.Rune) == 1 ||
		slices.Contains([]syntax.Op{syntax.OpCharClass, syntax.OpCapture, syntax.OpAnyChar, syntax.OpAnyCharNotNL}, re.Op)
}

func (p *printer) group(re *syntax.Regexp) {
	p.WriteString("(?:")
	p.print(re)
	p.WriteString(")")
}

func (p *printer) literal(r rune, foldCase bool) {
	if unicode.Is(unicode.Cs, r) {
		p.WriteString(fixedSpellings[syntax.OpNoMatch])
		return
	}
	if !foldCase || unicode.SimpleFold(r) == r {
		p.char(r, `\.+*?()|[]{}^$`)
		return
	}
	ranges := []rune{r, r}
	for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
		ranges = append(ranges, other, other)
	}
	p.class(ranges)
}

// class prints pairs of first and last characters.
func (p *printer) class(ranges []rune) {
	const special = `\[]^-`
	opening, ifEmpty := "[", syntax.OpNoMatch
	if last := len(ranges) - 1; last > 0 && ranges[0] == 0 && ranges[last] == unicode.MaxRune {
		opening, ifEmpty = "[^", syntax.OpAnyChar
		ranges = slices.Clone(ranges[1:last])
		for i := 0; i < len(ranges); i += 2 {
			ranges[i], ranges[i+1] = ranges[i]+1, ranges[i+1]-1
		}
	}
	var body printer
	for pair := range slices.Chunk(ranges, 2) {
		// Surrogates cannot be written, and no string holds one.
		first, last := pair[0], pair[1]
		if unicode.Is(unicode.Cs, first) {
			first = 0xE000
		}
		if unicode.Is(unicode.Cs, last) {
			last = 0xD7FF
		}
		if first <= last {
			body.char(first, special)
		}
		if first < last {
			body.WriteByte('-')
			body.char(last, special)
		}
	}
	if body.Len() == 0 {
		p.WriteString(fixedSpellings[ifEmpty])
		return
	}
	p.WriteString(opening + body.String() + "]")
}

func (p *printer) char(r rune, special string) {
	switch {
	case strings.ContainsRune(special, r):
		p.WriteString(`\` + string(r))
	case r <= unicode.MaxLatin1 && !unicode.IsPrint(r):
		fmt.Fprintf(p, `\x%02x`, r)
	default:
		p.WriteRune(r)
	}
}
