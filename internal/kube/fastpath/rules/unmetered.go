package rules

import (
	"math/bits"

	"github.com/google/cel-go/common/types/ref"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/crdsmith/crdsmith/internal/kube/celrules"
	"github.com/crdsmith/crdsmith/internal/kube/fastpath"
)

// Counting the cost of each step takes longer than the step. A rule runs without
// that if the object is so small that the estimate is far below the server's limits.
const (
	// An estimate leaves out some steps of constant cost, so a rule is charged margin times as much.
	margin = 10
	// mostUnmetered is the highest charge. It leaves a further margin to the limit on one rule.
	mostUnmetered = celconfig.PerCallLimit / 4
)

// evalUnmetered returns nil to decline.
func (r *run) evalUnmetered(e *celrules.Expression, variables *creation) ref.Val {
	if !fastpath.Unmetered.IsOn() {
		return nil
	}
	if r.extent.Items == 0 {
		r.extent = extentOf(r.root)
	}
	charge := margin * int64(1+min(e.EstimateWithin(r.extent), mostUnmetered))
	if charge > mostUnmetered || *r.budget-charge < r.reserve {
		return nil
	}
	result := e.EvalUnmetered(variables)
	if result != nil {
		*r.budget -= charge
	}
	return result
}

// extentOf rounds up to powers of two, so that few estimates serve all objects.
func extentOf(value any) celrules.Extent {
	items, bytes := 7, 127
	var visit func(any)
	visit = func(value any) {
		switch value := value.(type) {
		case string:
			bytes = max(bytes, len(value))
		case []any:
			items = max(items, len(value))
			for _, item := range value {
				visit(item)
			}
		case map[string]any:
			items = max(items, len(value))
			for key, child := range value {
				bytes = max(bytes, len(key))
				visit(child)
			}
		}
	}
	visit(value)
	return celrules.Extent{Items: 1 << bits.Len(uint(items)), Bytes: 1 << bits.Len(uint(bytes))}
}
