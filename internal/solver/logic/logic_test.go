package logic

import (
	"fmt"
	"testing"

	"github.com/crdsmith/crdsmith/internal/testutil/random"
)

func someValue(r random.Rand, depth int) any {
	switch choice := r.IntN(6); {
	case depth == 0 || choice > 2:
		return random.Pick[any](r, nil, true, false, int64(r.IntN(8)-1), int64(r.IntN(8)-1), 0.5, 1.5, 2.25, "", "a", "b", "ab", "ba", "abc")
	case choice == 0:
		list := make([]any, r.IntN(4))
		for i := range list {
			list[i] = someValue(r, depth-1)
		}
		return list
	}
	object := map[string]any{}
	for range r.IntN(4) {
		object[random.Pick(r, "a", "b", "c", "key")] = someValue(r, depth-1)
	}
	return object
}

// someDerived holds for the scalars whose text meets f.
func someDerived(f *Formula) *Formula {
	hasText := Passes(Predicate{Name: "text", Result: f, Reads: [][]string{nil}, Holds: func(v any) bool { return f.Holds(fmt.Sprint(v)) }})
	return And(Not(Is(Object|List)), hasText)
}

func someFormula(r random.Rand, depth int) *Formula {
	if depth == 0 {
		return random.Pick(r,
			Is(Kind(1)<<r.IntN(7)), Is(Kind(r.IntN(int(AnyKind)))), Among(someValue(r, 1), someValue(r, 0)), Has(random.Pick(r, "a", "b")),
			AtLeast(float64(r.IntN(8))/2), Above(float64(r.IntN(8))/2), And(Is(Integer), MultipleOf(float64(2+r.IntN(3)))),
			And(Is(Fraction), MultipleOf(random.Pick(r, 0.5, 0.25, 2))), SizeAtLeast(int64(r.IntN(4))),
			Matches(random.Pick(r, "^a", "b$", "^[ab]$", "^(ab)*$")), Distinct(), Distinct("a"), Distinct("a", "b"),
			someDerived(random.Pick(r, Matches("^a"), Among("1", "a"), SizeAtLeast(2), Not(Among("a")))),
			Passes(Predicate{Name: "even", Holds: func(v any) bool { return len(fmt.Sprint(v))%2 == 0 }, Reads: [][]string{nil}}))
	}
	x, y := someFormula(r, depth-1), someFormula(r, r.IntN(depth))
	if r.OneIn(6) {
		return random.Pick(r, Items(int64(2+r.IntN(2)), x), And(Is(List), Not(Items(2, x)), y), Not(Items(2, x)), Key(x), Not(Key(x)))
	}
	return random.Pick(r, And(x, y), And(x, Not(y)), Or(x, y), Not(x), ExactlyOne(x, y),
		Field(random.Pick(r, "a", "b"), x), Other([]string{"a"}, x), Not(Other(nil, x)), Item(x), And(Is(List), Not(Item(x)), y))
}

func TestAnswersAreTrue(t *testing.T) {
	r := random.New(0)
	values := make([]any, 1500)
	for i := range values {
		values[i] = someValue(r, i%3+1)
	}
	formulas := 3000
	if testing.Short() {
		formulas = 400
	}
	refuted, met := 0, 0
	for seed := range uint64(formulas) {
		r, s := random.New(seed), NewSolver(1000)
		f := And(someFormula(r, 3), someFormula(r, 2), someFormula(r, 1))
		if s.Refutes(f) {
			refuted++
			for _, value := range values {
				if f.Holds(value) {
					t.Fatalf("seed %d: refuted, but it holds for %v", seed, value)
				}
			}
			continue
		}
		offers := 0
		if _, accepted := s.Find(func(value any) bool {
			if !f.Holds(value) {
				t.Fatalf("seed %d: it fails for %v, which was offered", seed, value)
			}
			offers++
			return offers == 3
		}, f); accepted {
			met++
		}
	}
	if refuted < formulas/5 || met < formulas/5 || refuted+met < formulas*97/100 {
		t.Errorf("of %d formulas, %d were refuted and %d met", formulas, refuted, met)
	}
}
