package jsonschema

import (
	"regexp"
	"regexp/syntax"
	"strings"
	"testing"

	"k8s.io/kube-openapi/pkg/validation/strfmt"

	"github.com/crdsmith/crdsmith/internal/testutil"
	"github.com/crdsmith/crdsmith/internal/testutil/random"
)

// A patternCase holds the verdicts of an RE2 pattern beside its translation.
type patternCase struct {
	Original, Portable string
	Matches            map[string]bool
}

func patternCases(t *testing.T) (cases []patternCase) {
	seeds := 3000
	if testing.Short() {
		seeds = 300
	}
	for seed := range uint64(seeds) {
		r := random.New(seed)
		var pattern string
		for range 1 + r.IntN(5) {
			pattern += random.Pick(r, "a", "k", "ab", "-", ".", "^", "$", "|", "*", "+?", "{2}", "{1,}", "{,2}", "{", "]", "(a|B)", "(a+-?)*", "(b*a+)+", "(?i)", "(?s)", "(?U)",
				"(?P<n>a)", "(?i:é)", `\A`, `\z`, `\b`, `\s`, `\S`, `\d`, `\-`, `\_`, `\pL`, `\p{Cs}`, `\Q.\E`, `\x{1F600}`, "[[:alpha:]]", "[^a]", "[]a]", `[\w-.]`, "[a-c-]")
		}
		original, err := regexp.Compile(pattern)
		if err != nil {
			continue
		}
		c := patternCase{Original: pattern, Matches: map[string]bool{}}
		tree := testutil.Must(syntax.Parse(pattern, syntax.Perl))
		if unnest(tree); mayTakeExponentialTime(tree) {
			continue
		}
		c.Portable, err = portable(pattern)
		if err != nil {
			t.Fatalf("%s: %v", pattern, err)
		}
		for range 20 {
			var text string
			for range r.IntN(4) {
				text += random.Pick(r, "a", "a", "A", "b", "B", "\u212a", "É", "7", "-", ".", "_", "]", "{", " ", "\u00a0", "\n", "\r", "😀")
			}
			c.Matches[text] = original.MatchString(text)
		}
		cases = append(cases, c)
	}
	return cases
}

func TestPortablePatternsMeanTheSameInGo(t *testing.T) {
	for _, c := range patternCases(t) {
		translated := regexp.MustCompile(c.Portable)
		for text, want := range c.Matches {
			if translated.MatchString(text) != want {
				t.Fatalf("%s became %s, which differs on %q", c.Original, c.Portable, text)
			}
		}
	}
}

func TestPatternsLeftOut(t *testing.T) {
	for _, pattern := range []string{"(?m)^a$", "(", strings.Repeat(`\pL`, 100)} {
		if got, err := portable(pattern); err == nil {
			t.Errorf("%.20s became %.20s", pattern, got)
		}
	}
}

func TestFormatsAdmitWhatTheServerDoes(t *testing.T) {
	samples := []string{
		"", "0", "1.h", "5 days", "1µs", "a", "a.example", "é.example", "A <a@example.com>", "/a", "*", "urn:a", "YQ==", "#fff", "rgb(1, 2, 3)",
		"2026-01-31", "2026-01-31t23:59:59,5z", "2026-01-31T00:00:00+01:00", "192.0.2.001", "::ffff:192.0.2.1", "::", "192.0.2.0/24", "2001:db8::/32",
		"00:00:5e:00:53:01", "0000.5e00.5301", "123-45-6789", "507f1f77bcf86cd799439011",
		"A987FBC9-4BED-3078-8F07-9141BA07C9F3", "a987fbc94bed40788f079141ba07c9f3", "a987fbc9-4bed-5078-8f07-9141ba07c9f3",
	}
	for format, pattern := range formats {
		translated, valid := regexp.MustCompile(testutil.Must(portable(pattern))), 0
		for _, sample := range samples {
			if strfmt.Default.Validates(format, sample) {
				valid++
				if !translated.MatchString(sample) {
					t.Errorf("%s refuses %q", format, sample)
				}
			}
		}
		if pattern != "" && (valid == 0 || translated.MatchString("? ?")) {
			t.Errorf("%s has no valid sample, or admits anything", format)
		}
	}
}

func TestExponentialPatternsAreLeftOut(t *testing.T) {
	for pattern, isExponential := range map[string]bool{
		`^(a*)*$`: true, `^(a|aa)+$`: true, `^(\w+\s?){1,40}$`: true,
		`^(.*,)*x$`: true, `^(a{1,3})+$`: true, `^(?i:a+|[A-C]b?)*$`: true, `^(a(b?|c?))*$`: true,

		`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`: false,
		`^([a-z]([-a-z]{0,61}[a-z])?\.)+$`:                                  false,
		`^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$`:                                  false,
		`^([0-9a-f]{2})*$`:                                                  false, `^([^,]*,)*$`: false, `^(\d{1,3}\.){3}\d{1,3}$`: false, `.*.*`: false, `^(a?)*$`: false,
	} {
		if _, err := portable(pattern); (err != nil) != isExponential {
			t.Errorf("%s: %v", pattern, err)
		}
	}
	for pattern, want := range map[string]string{
		`^([a-z0-9]+-?)*$`: `^(?:(?:[0-9a-z])-?)*$`, `^(a+)+$`: `^(?:(?:a))+$`, `^b+( ?b+)*$`: `^b+(?: ?(?:b))*$`,
	} {
		if got, _ := portable(pattern); got != want {
			t.Errorf("%s became %s", pattern, got)
		}
	}
	if got := testutil.Must(portable(`^(\w|\d)+$`)); strings.Contains(got, "|") {
		t.Errorf("the alternatives of %s overlap", got)
	}
}
