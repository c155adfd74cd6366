package logic

import (
	"math"
	"math/big"
	"slices"
)

// maxEnumerated is how many scalars are tried in turn, besides those that are ruled out.
const maxEnumerated = 300

// integer intersects the bounds and the factors, then counts outwards from the value nearest to 1.
func (s *Solver) integer(c *conjunction) result {
	var low, high, step int64 = math.MinInt64, math.MaxInt64, 1
	for _, b := range asserted[bound](c) {
		least, exists := b.leastInteger()
		if !exists {
			return result{}
		}
		low = max(low, least)
	}
	for _, b := range denied[bound](c) {
		least, exists := b.leastInteger()
		if least == math.MinInt64 {
			return result{}
		}
		if exists {
			high = min(high, least-1)
		}
	}
	for _, m := range asserted[multiple](c) {
		factor := big.NewInt(int64(m))
		factor.Div(factor, new(big.Int).GCD(nil, nil, factor, big.NewInt(step)))
		if !factor.Mul(factor, big.NewInt(step)).IsInt64() {
			return c.firstOf([]any{int64(0)})
		}
		step = factor.Int64()
	}
	// From here on, low and high are in units of step.
	low, high = divideUp(low, step), divideDown(high, step)
	dividesStep := func(m multiple) bool { return step%int64(m) == 0 }
	if low > high || slices.ContainsFunc(denied[multiple](c), dividesStep) {
		return result{}
	}
	start := min(max(1, low), high)
	if c.sampler != nil {
		near := append(c.sampler.values(), (start+c.sampler.Int64N(12)-3)*step)
		for _, end := range []int64{low * step, high * step} {
			if end > -1<<53 && end < 1<<53 {
				near = append(near, end)
			}
		}
		if r := c.firstOf(shuffled(c.sampler, near)); r.status == found {
			return r
		}
	}
	if r := c.firstOf([]any{start * step, (start + int64(c.excluded)) * step}); r.status == found {
		return r
	}
	up, down := start, start
	for tries := maxEnumerated + c.excluded; up < high || down > low; tries-- {
		s.steps--
		if tries == 0 {
			return result{status: unknown, value: start * step, retryable: true}
		}
		up, down = min(up, high-1)+1, max(down, low+1)-1
		if r := c.firstOf([]any{up * step, down * step}); r.status == found {
			return r
		}
	}
	return result{}
}

func divideUp(n, by int64) int64 {
	if n%by > 0 {
		return n/by + 1
	}
	return n / by
}

func divideDown(n, by int64) int64 {
	if n%by < 0 {
		return n/by - 1
	}
	return n / by
}

// fraction intersects the bounds, then tries multiples of the factor and a few round numbers.
func (s *Solver) fraction(c *conjunction) result {
	low, high := -math.MaxFloat64, math.MaxFloat64
	for _, b := range asserted[bound](c) {
		low = max(low, b.limit)
		if !b.holds(low) {
			low = math.Nextafter(low, math.Inf(1))
		}
	}
	for _, b := range denied[bound](c) {
		high = min(high, b.limit)
		if b.holds(high) {
			high = math.Nextafter(high, math.Inf(-1))
		}
	}
	steps := asserted[multiple](c)
	for _, step := range steps {
		// A multiple of an integer is no fraction. This ignores the values that
		// pass only because of the server's rounding tolerance.
		dividesStep := func(m multiple) bool { return m.divides(step) }
		if dividesStep(1) || slices.ContainsFunc(denied[multiple](c), dividesStep) {
			return result{}
		}
	}
	if low > high {
		return result{}
	}
	if low == high {
		return c.firstOf([]any{fromFloat(low)})
	}
	start := min(max(0, low), high)
	var near []any
	if len(steps) > 0 {
		step := float64(slices.Max(steps))
		for i := range maxEnumerated {
			offset := (i + 1) / 2 * (i%2*2 - 1) // 0, 1, -1, 2, -2, ...
			k := math.Round(start/step) + float64(offset)
			near = append(near, fromFloat(k/(1/step)), fromFloat(k*step))
		}
		listedAll := (high-low)/step < maxEnumerated/2-1
		if r := c.firstOf(near); r.status == found || listedAll {
			return r
		}
	}
	candidates := []float64{
		math.Floor(start) + 0.5, math.Ceil(start) - 0.5, start + float64(c.excluded) + 0.5,
		low/2 + high/2, start + 0.25, start - 0.1, start * 2, start + math.Pi/10, low, high,
	}
	for _, x := range candidates {
		near = append(near, fromFloat(x))
	}
	if c.sampler != nil {
		near = shuffled(c.sampler, append(c.sampler.values(), near[0], fromFloat(low+(min(high, low+10)-low)*c.sampler.Float64())))
	}
	s.steps -= len(near)
	if r := c.firstOf(near); r.status == found {
		return r
	}
	return result{status: unknown, retryable: true}
}
