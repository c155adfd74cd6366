package example

import (
	"cmp"
	"math"
	"slices"

	"github.com/crdsmith/crdsmith/internal/schema"
)

// numbers returns at least one JSON number, within the bounds if it can.
func numbers(s *schema.Props, whole bool, serial int) (options []any) {
	step := cmp.Or(math.Abs(orZero(s.MultipleOf)), 1)
	offset := float64(serial) * step
	var tries []float64
	if preset, ok := orZero(s.Default).(int64); ok {
		tries = append(tries, float64(preset)+offset)
	}
	tries = append(tries, step+offset, offset, 2*step+offset)
	if s.Minimum != nil {
		low := math.Ceil(*s.Minimum/step)*step + offset
		tries = append(tries, low, low+step)
	}
	if s.Maximum != nil {
		high := math.Floor(*s.Maximum/step)*step - offset
		tries = append(tries, high, high-step)
	}
	if s.Minimum != nil && s.Maximum != nil {
		tries = append(tries, *s.Minimum/2+*s.Maximum/2)
	}
	for _, n := range tries {
		var value any = n
		if n == math.Trunc(n) && math.Abs(n) < math.MaxInt64 {
			value = int64(n)
		} else if whole || math.IsInf(n, 0) || math.IsNaN(n) {
			continue
		}
		if inBounds(s, n) && !slices.Contains(options, value) {
			options = append(options, value)
		}
	}
	if len(options) == 0 {
		return []any{int64(1)}
	}
	return options
}

func inBounds(s *schema.Props, n float64) bool {
	return (s.Minimum == nil || n > *s.Minimum || n == *s.Minimum && !s.ExclusiveMinimum) &&
		(s.Maximum == nil || n < *s.Maximum || n == *s.Maximum && !s.ExclusiveMaximum)
}
