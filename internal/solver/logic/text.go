package logic

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/crdsmith/crdsmith/internal/solver/automaton"
)

// Placeholder is the string that the solver tries first.
const Placeholder = "example"

// isText is shared, so that questions which include it are cached. Nothing may negate it.
var isText = Is(String)

// manyExcluded is the number of excluded strings above which sampling is faster than enumerating.
const manyExcluded = 20

// commonStrings are what patterns and rules often ask for, and read better than generated text.
var commonStrings = []any{"example.com", "example.com/name", "https://example.com/", "1m", "10.0.0.0/16", "192.0.2.1"}

func (s *Solver) language(conditions []automaton.Condition) *automaton.Language {
	key := fmt.Sprintf("%#v", conditions)
	if s.languages[key] == nil {
		s.languages[key] = automaton.New(conditions)
	}
	return s.languages[key]
}

func (s *Solver) text(c *conjunction) result {
	least, most := c.sizes()
	if least > most {
		return result{}
	}
	if least > s.maxBytes {
		return s.tooLarge()
	}
	var conditions []automaton.Condition
	avoidsPattern := false
	for _, literal := range c.literals {
		if m, isMatch := literal.atom.(*match); isMatch {
			conditions = append(conditions, automaton.Condition{Pattern: m.pattern, Matches: !literal.negated})
			avoidsPattern = avoidsPattern || literal.negated
		}
	}
	readable := append(c.suggested(least), fitted(Placeholder, 0, least, most), fitted(Placeholder, c.excluded, least, most))
	readable = append(readable, commonStrings...)
	if c.sampler != nil {
		near := append(c.sampler.values(), c.suggested(least)...)
		near = append(near, s.randomText(c.sampler, conditions, max(least, c.sampler.size()), most), s.randomText(c.sampler, conditions, least, most))
		readable = append(shuffled(c.sampler, near), readable...)
	}
	if !avoidsPattern || c.sampler != nil {
		if r := c.firstOf(readable); r.status == found {
			return r
		}
	}
	language := s.language(conditions)
	if c.excluded > manyExcluded { // going through them all again for each item of a set would be quadratic
		t := &sampler{randomSource: &randomSource{Rand: rand.New(rand.NewPCG(uint64(c.excluded), 0))}}
		for more := range 8 {
			if r := c.firstOf([]any{s.randomText(t, conditions, least+more, most)}); r.status == found {
				return r
			}
		}
	}
	if !avoidsPattern && least == 0 { // an empty string makes a poor example
		if r := s.enumerate(c, language, 1, most); r.status == found {
			return r
		}
	}
	r := s.enumerate(c, language, least, most)
	if r.status == unknown {
		return better(r, c.firstOf(readable))
	}
	return r
}

// enumerate tries the strings of a language, the shortest first.
func (s *Solver) enumerate(c *conjunction, language *automaton.Language, least, most int) result {
	nearest, tries := result{status: unknown, retryable: true}, maxEnumerated/4+c.excluded
	for {
		length, exists, isComplete := language.Shortest(least, most)
		if !exists && isComplete {
			return result{}
		}
		if !exists {
			s.Obstacle = "the patterns have too many states"
			return nearest
		}
		if length > s.maxBytes {
			return s.tooLarge()
		}
		triedAll := language.Each(length, func(text string) bool {
			s.steps -= 1 + length/100
			if c.admits(text) {
				nearest = foundValue(text)
			} else if nearest.value == nil {
				nearest.value = text
			}
			tries--
			return nearest.status != found && tries > 0 && s.steps > 0
		})
		if !triedAll {
			return nearest
		}
		least = length + 1
	}
}

// randomText returns a random string of the language, or nil.
func (s *Solver) randomText(t *sampler, conditions []automaton.Condition, least, most int) any {
	language := s.language(conditions)
	length, exists, _ := language.Shortest(min(least, most), min(most, s.maxBytes))
	if !exists {
		return nil
	}
	s.steps -= length / 10
	return language.Random(length, t.Rand)
}

// fitted pads or cuts a numbered word.
func fitted(word string, serial, least, most int) string {
	number := Numbered("", serial)
	word += strings.Repeat("x", max(0, least-len(word)-len(number)))
	return word[:min(len(word), max(0, most-len(number)))] + number
}
