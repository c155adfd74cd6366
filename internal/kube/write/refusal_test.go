package write

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func permutations(items []string) (all [][]string) {
	if len(items) < 2 {
		return [][]string{items}
	}
	for i, item := range items {
		for _, rest := range permutations(slices.Concat(items[:i], items[i+1:])) {
			all = append(all, append([]string{item}, rest...))
		}
	}
	return all
}

func TestContainsIsASubstringOfSomeOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	causes := []string{"a: bad", "a: bad too", "b[0]: one, two", "c: bad"}
	for range 20_000 {
		refusal := &Refusal{Opening: "W is invalid: ", Causes: causes[:1+random.IntN(len(causes))]}
		// The text is cut from a refusal that may have other causes, or repeat one.
		other := &Refusal{Opening: refusal.Opening}
		for range 1 + random.IntN(len(causes)) {
			other.Causes = append(other.Causes, causes[random.IntN(len(causes))])
		}
		whole := other.String()
		start := random.IntN(len(whole))
		text := whole[start : start+1+random.IntN(len(whole)-start)]

		want := slices.ContainsFunc(permutations(refusal.Causes), func(order []string) bool {
			return strings.Contains((&Refusal{Opening: refusal.Opening, Causes: order}).String(), text)
		})
		if got := refusal.Contains(text); got != want {
			t.Fatalf("%q in %q: got %v", text, refusal, got)
		}
	}
}
