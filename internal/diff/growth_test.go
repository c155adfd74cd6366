package diff

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/testutil"
	"github.com/crdsmith/crdsmith/internal/testutil/random"
)

// siblings returns an object of n integers with one maximum.
func siblings(n, maximum int) map[string]any {
	properties := map[string]any{}
	for i := range n {
		properties[fmt.Sprint("f", i)] = map[string]any{"type": "integer", "maximum": maximum}
	}
	return map[string]any{"type": "object", "properties": properties}
}

func requiredSiblings(n, maximum int) map[string]any {
	spec := siblings(n, maximum)
	spec["required"] = sequence(n, func(i int) any { return fmt.Sprint("f", i) })
	return spec
}

func enumFrom(n, first int) map[string]any {
	return specOf(map[string]any{"type": "string", "enum": sequence(n, func(i int) any { return fmt.Sprint("v", first+i) })})
}

func rulesUpTo(n, limit int) map[string]any {
	return specOf(map[string]any{"type": "integer", "rules": sequence(n, func(i int) any { return fmt.Sprint("self < ", limit*n+i) })})
}

func exclusionsFrom(n, block int) map[string]any {
	spec := siblings(1, 10*n)
	spec["x-kubernetes-validations"] = sequence(n, func(i int) any { return map[string]any{"rule": fmt.Sprint("self.f0 != ", block*n+i)} })
	return spec
}

func sequence(n int, item func(int) any) []any {
	items := make([]any, n)
	for i := range items {
		items[i] = item(i)
	}
	return items
}

func TestEachOfManySiblingsGetsAWitness(t *testing.T) {
	const n = 600 // whose square is past maxWidth
	before, after := define(t, siblings(n, 10)), define(t, siblings(n, 5))
	changes := changesOf(t, before, after)
	if len(changes) != n {
		t.Fatalf("got %d changes", len(changes))
	}
	for _, change := range changes {
		if fault := witnessFault(t, before, after, &change); fault != "" || change.Impact != diag.Breaking {
			t.Fatalf("%s is %s: %s", change.Field, change.Impact, fault)
		}
	}
}

func TestChangesPastTheLimitAreUndecided(t *testing.T) {
	p := &pair{old: define(t, requiredSiblings(freeWidth, 10)), new: define(t, requiredSiblings(freeWidth, 5))}
	r := p.replay(t.Context(), "v1", p.releasesOf()[0])
	c := p.newComparer(r, r.after)
	c.budget = 2 * freeWidth
	c.compare(c.root)
	first, last := c.changes[0], c.changes[len(c.changes)-1]
	if len(c.changes) != freeWidth || first.Impact != diag.Breaking || last.Impact != diag.Undecided {
		t.Errorf("%d changes, from %s to %s", len(c.changes), first.Impact, last.Impact)
	}
}

func BenchmarkGrowth(b *testing.B) {
	for _, c := range []struct {
		name     string
		n        int
		spec     func(n, value int) map[string]any
		old, new int
	}{
		{"siblings", 300, siblings, 10, 5},
		{"required", 100, requiredSiblings, 10, 5},
		{"enum", 2000, enumFrom, 0, 1},
		{"looser-rules", 100, rulesUpTo, 1, 2},
		{"tighter-rules", 100, rulesUpTo, 2, 0},
		{"field-rules", 100, exclusionsFrom, 0, 1},
	} {
		for _, n := range []int{c.n, 10 * c.n} {
			b.Run(fmt.Sprint(c.name, "/", n), func(b *testing.B) {
				before, after := define(b, c.spec(n, c.old)), define(b, c.spec(n, c.new))
				for b.Loop() {
					changesOf(b, before, after)
				}
			})
		}
	}
}

func BenchmarkNestedObject(b *testing.B) {
	open := func(maximum int) []*crd.Definition {
		spec := siblings(1, maximum)
		spec["x-kubernetes-preserve-unknown-fields"] = true
		return []*crd.Definition{define(b, spec)}
	}
	d := testutil.Must(Compare(b.Context(), open(5), open(10), Options{}))
	for _, depth := range []int{999, 9990} {
		var nested any
		for range depth {
			nested = []any{nested}
		}
		text := testutil.Must(json.Marshal(random.Widget(map[string]any{"x": nested})))
		b.Run(fmt.Sprint(depth), func(b *testing.B) {
			for b.Loop() {
				testutil.Must(d.TryObjects(b.Context(), []*source.File{source.Bytes("object.json", text)}))
			}
		})
	}
}
