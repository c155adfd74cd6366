package automaton

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/crdsmith/crdsmith/internal/testutil/random"
)

func first(l *Language, least, most int) (text string, found, sure bool) {
	length, found, sure := l.Shortest(least, most)
	if found {
		l.Each(length, func(s string) bool { text = s; return false })
	}
	return text, found, sure
}

func TestShortestCounterexample(t *testing.T) {
	const none = "none"
	for _, c := range []struct{ narrow, wide, want string }{
		{`^[a-z]+$`, `^[a-z][a-z0-9-]*$`, none},
		{`^[a-z0-9]+$`, `^[a-z][a-z0-9]*$`, "0"},
		{`^(a|b)*$`, `^(a*b*)*$`, none},
		{`^a`, `^a.*$`, "a\n"},
		{`^\d+$`, `^[0-9]{1,5}$`, "000000"},
		{`(?i)^k$`, `^[kK]$`, "\u212a"},
		{`^a\b`, `^a($|\W)`, none},
		{`(?m)^a$`, `^a$`, "a\n"},
		{`^\p{Greek}$`, `^[^α]$`, "α"},
		{`a`, `(`, "a"},
	} {
		got, found, sure := first(New([]Condition{{c.narrow, true}, {c.wide, false}}), 0, math.MaxInt)
		if !found {
			got = none
		}
		if got != c.want || !sure {
			t.Errorf("%s without %s: got %q, sure %v; want %q", c.narrow, c.wide, got, sure, c.want)
		}
	}
}

func TestLengths(t *testing.T) {
	triples := New([]Condition{{`^(abc)+$`, true}})
	if got, _, _ := first(triples, 100_000, math.MaxInt); got != strings.Repeat("abc", 33_334) {
		t.Errorf("got %d characters", len(got))
	}
	if _, found, sure := triples.Shortest(100_000, 100_001); found || !sure {
		t.Errorf("found %v, sure %v", found, sure)
	}
}

func TestBoundIsNoProof(t *testing.T) {
	if _, found, sure := New([]Condition{{`^[ab]*a[ab]{30}$`, true}, {`a[ab]{30}$`, false}}).Shortest(0, math.MaxInt); found || sure {
		t.Errorf("found %v, sure %v", found, sure)
	}
}

func pattern(r random.Rand, depth int) string {
	if depth == 0 {
		return random.Pick(r, "a", "b", "-", "[ab]", "[^a]", ".", "^", "$", `\b`, `\B`, "(?m:^)", "(?m:$)", "(?i:A)", `\n`)
	}
	x, y := pattern(r, depth-1), pattern(r, r.IntN(depth))
	return random.Pick(r, x+y, x+y, "("+x+"|"+y+")", "("+x+")*", "("+x+")?"+y, "("+x+"){1,2}")
}

func TestAgreesWithRegexp(t *testing.T) {
	const letters = "ab\n-"
	seeds := uint64(400)
	if testing.Short() {
		seeds = 80
	}
	for seed := range seeds {
		r := random.New(seed)
		in, out := pattern(r, 3), pattern(r, 3)
		inside, outside := regexp.MustCompile(in), regexp.MustCompile(out)
		meets := func(s string) bool { return inside.MatchString(s) && !outside.MatchString(s) }
		l := New([]Condition{{in, true}, {out, false}, {"^[" + letters + "]*$", true}})
		all := []string{""}
		for length := range 5 {
			var got []string
			if _, found, _ := l.Shortest(length, length); found {
				l.Each(length, func(s string) bool { got = append(got, s); return true })
				if s := l.Random(length, r.Rand); !meets(s) {
					t.Fatalf("%q without %q: %q is not in it", in, out, s)
				}
			}
			want := slices.DeleteFunc(slices.Clone(all), func(s string) bool { return !meets(s) })
			slices.Sort(got)
			slices.Sort(want)
			if !slices.Equal(got, want) {
				t.Fatalf("%q without %q: got %q, want %q", in, out, got, want)
			}
			var longer []string
			for _, s := range all {
				for _, letter := range letters {
					longer = append(longer, s+string(letter))
				}
			}
			all = longer
		}
	}
}
