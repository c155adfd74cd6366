package corpustest

import (
	"bytes"
	"encoding/json"
	"math"
	"path/filepath"
	"strings"
	"testing"
)

// A probeRecord is a real server's answer to a rule on the items of a list.
type probeRecord struct {
	Document int
	Rule     string
	MaxItems int64
	Verdict  string
}

type versionCost struct {
	// Bounds have a number, "any" or "none" as their largest value.
	Bounds []struct {
		Field   string
		Largest json.RawMessage
	}
}

// largestItems returns the largest maxItems of spec, or -1 if the CRD is always refused.
func (v versionCost) largestItems(t *testing.T) int64 {
	t.Helper()
	for _, bound := range v.Bounds {
		switch {
		case bound.Field != "spec":
		case string(bound.Largest) == `"any"`:
			return math.MaxInt64
		case string(bound.Largest) != `"none"`:
			return decode[int64](t, bound.Largest)
		}
	}
	return -1
}

// Whichever CRD of a rule it starts from, cost must name a maxItems that lies
// between the largest that a real server accepted and the smallest that it refused.
func TestCostPredictsMaxItems(t *testing.T) {
	dir := corpus(t, "../cel-cost")
	for _, path := range glob(t, filepath.Join(dir, "expected-*.jsonl")) {
		release := strings.TrimSuffix(strings.TrimPrefix(filepath.Base(path), "expected-"), ".jsonl")
		t.Run(release, func(t *testing.T) {
			report := output(t, crdsmith(t, "cost", "-o", "json", "--kubernetes", release, filepath.Join(dir, "probes-"+release+".json")))
			versions := decode[struct{ Versions []versionCost }](t, report).Versions
			byRule := map[string][]probeRecord{}
			count := 0
			for line := range bytes.Lines(readFile(t, path)) {
				r := decode[probeRecord](t, line)
				byRule[r.Rule] = append(byRule[r.Rule], r)
				count++
			}
			if len(versions) != count {
				t.Fatalf("%d of %d CRDs were priced", len(versions), count)
			}
			for rule, records := range byRule {
				for _, start := range records {
					largest := versions[start.Document].largestItems(t)
					for _, r := range records {
						if (r.MaxItems <= largest) != (r.Verdict == "accepted") {
							t.Errorf("%s: the largest maxItems is said to be %d, but %d is %s", rule, largest, r.MaxItems, r.Verdict)
						}
					}
				}
			}
			t.Logf("%d rules in %d CRDs", len(byRule), count)
		})
	}
}
