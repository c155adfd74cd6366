package jsonschema

import (
	"maps"
	"regexp/syntax"
	"slices"
	"unicode"
)

// An editor's matcher tries each way to match a text. Their number is exponential exactly
// if a loop can go from a character of the pattern back to it along two ways on one text.

const (
	// A repeat of more rounds than these counts as a loop.
	maxRoundsOfGroup     = 8
	maxRoundsOfCharacter = 70
	// A loop with more characters than this is not examined, and counts as slow.
	maxCharacters = 1000
	// many stands for any number of ways above one.
	many = 2
)

func mayTakeExponentialTime(re *syntax.Regexp) bool {
	if !isLoop(re) {
		return slices.ContainsFunc(re.Sub, mayTakeExponentialTime)
	}
	var a automaton
	a.loop(a.add(re.Sub[0]))
	return len(a.classes) > maxCharacters || a.isAmbiguous()
}

// unnest drops a + that the loop around it makes needless: (a+-?)* matches what (a-?)* does.
func unnest(re *syntax.Regexp) {
	for _, sub := range re.Sub {
		unnest(sub)
	}
	if re.Op != syntax.OpStar && re.Op != syntax.OpPlus {
		return
	}
	body := re.Sub[0]
	for body.Op == syntax.OpCapture {
		body = body.Sub[0]
	}
	parts := []*syntax.Regexp{body}
	if body.Op == syntax.OpConcat {
		parts = body.Sub
	}
	needed := slices.DeleteFunc(slices.Clone(parts), func(part *syntax.Regexp) bool { return part.Op == syntax.OpQuest || part.Op == syntax.OpStar })
	if len(needed) == 1 && needed[0].Op == syntax.OpPlus {
		needed[0].Op = syntax.OpCapture
	}
}

func isLoop(re *syntax.Regexp) bool {
	if re.Op != syntax.OpRepeat {
		return re.Op == syntax.OpStar || re.Op == syntax.OpPlus
	}
	return re.Max < 0 || re.Max > maxRoundsOfCharacter || re.Max > maxRoundsOfGroup && (re.Sub[0].Op == syntax.OpCapture || !isAtom(re.Sub[0]))
}

// An automaton has a state for each character of a pattern.
type automaton struct {
	classes [][]rune // pairs of first and last characters
	next    []ways
}

// ways counts the ways to each state, up to many.
type ways map[int]int

func (w ways) plus(other ways, times int) ways {
	sum := ways{}
	maps.Copy(sum, w)
	for state, count := range other {
		if times > 0 {
			sum[state] = min(sum[state]+count*times, many)
		}
	}
	return sum
}

// A fragment is a part of the pattern: where it starts and ends, and in how many ways it matches nothing.
type fragment struct {
	first, last ways
	empty       int
}

func (a *automaton) character(ranges ...rune) fragment {
	a.classes, a.next = append(a.classes, ranges), append(a.next, nil)
	only := ways{len(a.classes) - 1: 1}
	return fragment{only, only, 0}
}

func (a *automaton) loop(f fragment) {
	for state, count := range f.last {
		a.next[state] = a.next[state].plus(f.first, count)
	}
}

func (a *automaton) then(x, y fragment) fragment {
	a.loop(fragment{first: y.first, last: x.last})
	return fragment{x.first.plus(y.first, x.empty), y.last.plus(x.last, y.empty), min(x.empty*y.empty, many)}
}

func (a *automaton) add(re *syntax.Regexp) fragment {
	f := fragment{empty: 1}
	if len(a.classes) > maxCharacters {
		return f
	}
	switch re.Op {
	case syntax.OpLiteral:
		for _, r := range re.Rune {
			ranges := []rune{r, r}
			for other := unicode.SimpleFold(r); other != r && re.Flags&syntax.FoldCase != 0; other = unicode.SimpleFold(other) {
				ranges = append(ranges, other, other)
			}
			f = a.then(f, a.character(ranges...))
		}
	case syntax.OpCharClass:
		f = a.character(re.Rune...)
	case syntax.OpAnyChar:
		f = a.character(0, unicode.MaxRune)
	case syntax.OpAnyCharNotNL:
		f = a.character(0, '\n'-1, '\n'+1, unicode.MaxRune)
	case syntax.OpCapture, syntax.OpConcat:
		for _, sub := range re.Sub {
			f = a.then(f, a.add(sub))
		}
	case syntax.OpAlternate:
		f.empty = 0
		for _, sub := range re.Sub {
			branch := a.add(sub)
			f = fragment{f.first.plus(branch.first, 1), f.last.plus(branch.last, 1), min(f.empty+branch.empty, many)}
		}
	case syntax.OpStar, syntax.OpPlus, syntax.OpQuest, syntax.OpRepeat:
		f = a.repeat(re)
	}
	return f
}

func (a *automaton) repeat(re *syntax.Regexp) fragment {
	if isLoop(re) || re.Op == syntax.OpQuest {
		f := a.add(re.Sub[0])
		if re.Op != syntax.OpQuest {
			a.loop(f)
		}
		if re.Op != syntax.OpPlus && re.Min == 0 {
			f.empty = 1
		}
		return f
	}
	// x{1,3} is x(x(x)?)?, which is built from its end.
	f := fragment{empty: 1}
	for round := re.Max; round > 0; round-- {
		if f = a.then(a.add(re.Sub[0]), f); round > re.Min {
			f.empty = 1
		}
	}
	return f
}

// isAmbiguous follows two ways on one text from each state, and reports whether they part and meet again.
func (a *automaton) isAmbiguous() bool {
	type pair struct{ x, y int }
	var waiting []pair
	isSeen := map[pair]bool{}
	for state := range a.classes {
		waiting = append(waiting, pair{state, state})
	}
	for ; len(waiting) > 0; waiting = waiting[1:] {
		from := waiting[0]
		for x, count := range a.next[from.x] {
			for y := range a.next[from.y] {
				if x == y && (from.x != from.y || count == many) {
					return true
				}
				if to := (pair{min(x, y), max(x, y)}); x != y && !isSeen[to] {
					if isSeen[to] = true; overlap(a.classes[x], a.classes[y]) {
						waiting = append(waiting, to)
					}
				}
			}
		}
	}
	return false
}

func overlap(a, b []rune) bool {
	for x := range slices.Chunk(a, 2) {
		for y := range slices.Chunk(b, 2) {
			if x[0] <= y[1] && y[0] <= x[1] {
				return true
			}
		}
	}
	return false
}
