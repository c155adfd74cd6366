package automaton

import (
	"math/rand/v2"
	"slices"
	"unicode"
)

// maxCells bounds the total size of a language's layers.
const maxCells = 20_000_000

func (l *Language) addLayer(layer []bool) {
	key := make([]byte, len(layer)/8+1)
	for i, marked := range layer {
		if marked {
			key[i/8] |= 1 << (i % 8)
		}
	}
	if number, known := l.layerNumbers[string(key)]; known {
		l.loop = number
		return
	}
	l.layerNumbers[string(key)] = len(l.layers)
	l.layers = append(l.layers, layer)
}

// layer returns layers[n], computing it if need be, or nil if that would exceed maxCells.
func (l *Language) layer(n int) []bool {
	for l.loop == nowhere && n >= len(l.layers) {
		last := l.layers[len(l.layers)-1]
		if len(l.layers)*len(last) > maxCells {
			return nil
		}
		layer := make([]bool, len(last))
		for from, next := range l.next {
			layer[from] = slices.ContainsFunc(next, func(to int) bool { return to != nowhere && last[to] })
		}
		l.addLayer(layer)
	}
	if n >= len(l.layers) {
		n = l.loop + (n-l.loop)%(len(l.layers)-l.loop)
	}
	return l.layers[n]
}

// Shortest returns the length of the shortest string from least to most
// characters. If there is none, sure says whether the search was complete.
func (l *Language) Shortest(least, most int) (length int, found, sure bool) {
	for n := least; n <= most && (l.loop == nowhere || n-least <= len(l.layers)); n++ {
		layer := l.layer(n)
		if layer == nil {
			return 0, false, false
		}
		if layer[0] {
			return n, true, true
		}
	}
	return 0, false, l.isComplete
}

// leads reports whether reading a class from a state can reach an accepting state after exactly more characters.
func (l *Language) leads(from, class, more int) bool {
	to := l.next[from][class]
	return to != nowhere && l.layer(more)[to]
}

// Each yields the strings of a length that Shortest gave, the most readable
// first. It reports whether yield wanted them all.
func (l *Language) Each(length int, yield func(string) bool) bool {
	type position struct {
		state, class, span int
		char               rune
	}
	// first finds the first character from a class on, at a position.
	first := func(at, state, class int) (position, bool) {
		for ; class < len(l.classes); class++ {
			if l.leads(state, class, length-at-1) {
				return position{state, class, 0, l.classes[class][0].first}, true
			}
		}
		return position{}, false
	}
	advance := func(at int, p position) (position, bool) {
		switch spans := l.classes[p.class]; {
		case p.char < spans[p.span].last:
			return position{p.state, p.class, p.span, p.char + 1}, true
		case p.span+1 < len(spans):
			return position{p.state, p.class, p.span + 1, spans[p.span+1].first}, true
		}
		return first(at, p.state, p.class+1)
	}
	positions, text := make([]position, length), make([]rune, length)
	for at, state := 0, 0; ; {
		for ; at < length; at++ {
			positions[at], _ = first(at, state, 0)
			text[at], state = positions[at].char, l.next[state][positions[at].class]
		}
		if !yield(string(text)) {
			return false
		}
		for moved := false; !moved; {
			at--
			if at < 0 {
				return true
			}
			positions[at], moved = advance(at, positions[at])
		}
		p := positions[at]
		text[at] = p.char
		state = l.next[p.state][p.class]
		at++
	}
}

// Random returns some string of a length that Shortest gave.
func (l *Language) Random(length int, random *rand.Rand) string {
	text, state := make([]rune, length), 0
	for at := range text {
		order := random.Perm(len(l.classes))
		class := order[slices.IndexFunc(order, func(c int) bool { return l.leads(state, c, length-at-1) })]
		spans := l.classes[class]
		chosen := spans[random.IntN(min(len(spans), len(readable)))]
		if !unicode.IsPrint(chosen.first) {
			chosen = spans[0]
		}
		text[at], state = chosen.first, l.next[state][class]
	}
	return string(text)
}
