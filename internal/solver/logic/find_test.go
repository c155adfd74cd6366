package logic

import (
	"encoding/json"
	"testing"
)

func TestSimplestValue(t *testing.T) {
	const refuted = "refuted"
	for name, c := range map[string]struct {
		formula *Formula
		want    string
	}{
		"bound and factor":      {And(Is(Integer), Above(10), MultipleOf(5)), `15`},
		"no integer between":    {And(Is(Integer), Above(1), Not(AtLeast(2))), refuted},
		"a fraction between":    {And(Is(Number), Above(1), Not(AtLeast(2))), `1.5`},
		"factor of a factor":    {And(Is(Integer), MultipleOf(4), Not(MultipleOf(2))), refuted},
		"what an enum loses":    {And(Among("a", "b"), Not(Among("a"))), `"b"`},
		"wider pattern":         {And(Matches(`^a+$`), Not(Matches(`^a`))), refuted},
		"narrower pattern":      {And(Matches(`^a+$`), Not(Matches(`^a$`))), `"aa"`},
		"nested field":          {Field("a", Field("b", Is(Boolean))), `{"a":{"b":false}}`},
		"too many fields":       {And(Has("a"), Has("b"), Not(SizeAtLeast(2))), refuted},
		"set of two booleans":   {And(Distinct(), SizeAtLeast(2), Not(Item(Not(Is(Boolean))))), `[false,true]`},
		"set of three booleans": {And(Distinct(), SizeAtLeast(3), Not(Item(Not(Is(Boolean))))), refuted},
		"higher limit":          {And(reaches(5), Not(reaches(3))), refuted},
	} {
		t.Run(name, func(t *testing.T) {
			solver := NewSolver(1000)
			got := refuted
			if !solver.Refutes(c.formula) {
				value, _ := solver.Find(func(any) bool { return true }, c.formula)
				text, _ := json.Marshal(value)
				got = string(text)
			}
			if got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func reaches(limit int64) *Formula {
	return Passes(Predicate{Name: "reaches", Limit: float64(limit), Holds: func(value any) bool {
		n, isInteger := value.(int64)
		return isInteger && n >= limit
	}})
}

func TestTooLargeIsNoProof(t *testing.T) {
	solver, long := NewSolver(10), And(Is(String), SizeAtLeast(100))
	if solver.Refutes(long) || solver.Obstacle == "" {
		t.Errorf("refuted, or no obstacle named: %q", solver.Obstacle)
	}
}
