package diff

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"testing"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/resource"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/testutil"
	"github.com/crdsmith/crdsmith/internal/testutil/random"
)

var seeds = flag.Uint64("seeds", 1500, "how many random pairs to compare")

// stored is the oracle: the write path, with nothing of this package. It returns nil for a rejection.
func stored(t *testing.T, r release.Release, d *crd.Definition, strictness diag.Strictness, object, old map[string]any) map[string]any {
	request := resource.Request{Version: d.Version(r.Behavior(), "v1"), Doc: source.FromObject("object", object), Strictness: strictness, WantStored: true}
	if old != nil {
		request.Old = source.FromObject("old", old)
	}
	return resource.Write(t.Context(), r.Behavior(), request).Stored
}

// breaks reports whether the old CRD accepts the request, and the new one does not or stores it differently.
func breaks(t *testing.T, r release.Release, before, after *crd.Definition, object, old map[string]any) bool {
	was := stored(t, r, before, diag.Strict, object, old)
	if was == nil || old != nil && stored(t, r, before, diag.Strict, old, nil) == nil {
		return false
	}
	is := stored(t, r, after, diag.Ignore, object, old)
	if is == nil {
		return true
	}
	pruning.Prune(is, before.Version(newest(), "v1").Structural(), true)
	return !reflect.DeepEqual(was, is)
}

func witnessFault(t *testing.T, before, after *crd.Definition, c *diag.Change) string {
	on := testutil.Must(release.Parse(c.Kubernetes))[0]
	switch {
	case c.Rule == "not-compared":
		return c.Reason
	case (c.Impact == diag.Breaking) != (c.Witness != nil):
		return fmt.Sprintf("%s is %s, with the witness %v", c.Rule, c.Impact, c.Witness)
	// CEL compares objects in map order, so one with an error in a field may fail only now and then.
	case c.Witness != nil && !slices.ContainsFunc(make([]bool, 30), func(bool) bool { return breaks(t, on, before, after, c.Witness, c.OldWitness) }):
		return fmt.Sprintf("the witness of %s does not break: %v", c.Rule, c.Witness)
	}
	return ""
}

// hasListForString finds the one kind of object that diff leaves out by design.
func hasListForString(s *schema.Props, value any) bool {
	switch value := value.(type) {
	case []any:
		return s != nil && (s.Type == "string" || slices.ContainsFunc(value, func(item any) bool { return hasListForString(schema.ItemsOf(s), item) }))
	case map[string]any:
		return s != nil && slices.ContainsFunc(slices.Collect(maps.Keys(value)), func(name string) bool {
			child, _ := schema.Child(s, diag.Step{Key: name})
			return hasListForString(child, value[name])
		})
	}
	return false
}

func TestNoObjectContradictsCompatible(t *testing.T) {
	counts, objects := map[diag.Impact]int{}, 0
	pairs := *seeds
	if testing.Short() {
		pairs = min(pairs, 150)
	}
	for seed := range pairs {
		r := random.New(seed)
		old := r.Object(1 + int(seed%2))
		if seed%3 == 0 {
			r.Enrich(old)
		}
		if seed%5 == 0 {
			r.AddConditions(old, 2)
		}
		for range seed % 4 {
			r.Mutate(old)
		}
		changed := runtime.DeepCopyJSON(old)
		for range 1 + r.IntN(2) {
			r.Mutate(changed)
		}
		before, after := define(t, old), define(t, changed)
		if before == nil || after == nil || reflect.DeepEqual(old, changed) {
			continue
		}
		fail := func(fault string) {
			t.Fatalf("seed %d: %s\nold %s\nnew %s", seed, fault, testutil.Must(json.Marshal(old)), testutil.Must(json.Marshal(changed)))
		}
		d := testutil.Must(Compare(t.Context(), []*crd.Definition{before}, []*crd.Definition{after}, Options{}))
		changes, verdict := d.Changes, diag.Compatible
		for i, change := range changes {
			if fault := witnessFault(t, before, after, &change); fault != "" {
				fail(fault)
			}
			if i == 0 {
				verdict = change.Impact
			}
		}
		// These are undecided by design, and not for want of a proof.
		isByDesign := func(c *change) bool {
			return c.isVacuous || c.Rule == "list-type-changed" || c.Rule == "map-type-changed"
		}
		if verdict == diag.Undecided && slices.ContainsFunc(d.pairs[0].changes, isByDesign) {
			continue
		}
		counts[verdict]++
		if verdict == diag.Undecided && testing.Verbose() {
			t.Logf("seed %d: %s: %s\nold %s\nnew %s", seed, changes[0].Field, changes[0].Message, testutil.Must(json.Marshal(old)), testutil.Must(json.Marshal(changed)))
		}
		var previous map[string]any
		for i := 0; verdict == diag.Compatible && i < 200; i++ {
			on := random.Pick(r, release.Newest, release.NumberRanges.LastWithout())
			if before.Judge(on.Behavior()).CRD == nil || after.Judge(on.Behavior()).CRD == nil {
				continue
			}
			object := random.Widget(r.Value(random.Pick(r, old, old, changed)))
			if stored(t, on, before, diag.Strict, object, nil) == nil || hasListForString(before.Version(newest(), "v1").Schema.Root, object) {
				continue
			}
			objects++
			if breaks(t, on, before, after, object, nil) || breaks(t, on, before, after, object, previous) {
				fail(fmt.Sprintf("compatible, but %s breaks, after %s", testutil.Must(json.Marshal(object)), testutil.Must(json.Marshal(previous))))
			}
			previous = object
		}
	}
	t.Logf("pairs: %v; %d accepted objects tried on the compatible ones", counts, objects)
	if counts[diag.Compatible] < int(pairs)/8 || counts[diag.Breaking] < int(pairs)/8 || counts[diag.Undecided] > int(pairs)/50 {
		t.Errorf("the verdicts are %v", counts)
	}
}
