package celrules

import (
	"fmt"
	"math"
	"strings"
	"testing"

	apicel "k8s.io/apiserver/pkg/cel"
)

func TestAnEstimateFollowsTheCostAtAnySize(t *testing.T) {
	const most = 1 << 20
	rows := apicel.NewListType(apicel.NewListType(apicel.StringType, most), most)
	scope := new(Compiler).Scope(rows)
	trusted := []string{
		"self.all(r, r.all(a, r.exists_one(b, a == b)))",
		"self.all(r, r in self && r[0] in r && r != self[0] || true)",
		"self.all(r, r.filter(a, a.size() > 0).size() >= 0)",
		"self.all(r, r.all(a, a.startsWith(a) && a.endsWith(a) && a.contains(a) && a <= a + a))",
		"self[0].all(a, a.matches(a) && a.lowerAscii().contains(a.substring(1)))",
		"self[0].all(a, !isIP(a) && !isCIDR(a))",
	}
	others := []string{
		"self[0].map(a, a + a).all(b, b.contains(b))",
		"(self[0] + ['x']).all(a, a.contains(a))",
		"(self.size() > 0 ? self[0] : ['x']).all(a, a.contains(a))",
		"self.map(r, r + r).all(r, r.all(a, a.contains(a)))",
		"self[0].all(a, type(a) == string && string(a).contains(a))",
		"self.flatten().distinct().size() > 0",
		"self.flatten().sort().size() > 0",
		"sets.contains(self.flatten(), self.flatten())",
		"self.all(r, self.indexOf(r) >= 0)",
	}
	for i, rule := range append(trusted, others...) {
		e := scope.Compile(rule, nil)
		for _, extent := range []Extent{{2, 8}, {2, 2000}, {24, 8}, {12, 200}} {
			estimate := e.EstimateWithin(extent)
			if estimate == math.MaxUint64 {
				if i < len(trusted) {
					t.Errorf("%s has no estimate", rule)
				}
				continue
			}
			_, details, err := e.Program().Eval(map[string]any{"self": gridOf(extent)})
			if err != nil || *details.ActualCost() > 2*estimate {
				t.Errorf("%s within %v costs %d, and is estimated at %d: %v", rule, extent, *details.ActualCost(), estimate, err)
			}
		}
	}
}

// gridOf returns lists of distinct strings, all as large as the extent allows.
func gridOf(extent Extent) (rows [][]string) {
	for i := range extent.Items {
		var row []string
		for j := range extent.Items {
			row = append(row, fmt.Sprintf("%04d", i*extent.Items+j)+strings.Repeat("a", int(extent.Bytes)-4))
		}
		rows = append(rows, row)
	}
	return rows
}
