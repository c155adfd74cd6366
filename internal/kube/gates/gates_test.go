package gates

import (
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apiserver/pkg/util/feature"

	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/testutil"
)

func on(name string) *release.Behavior { return testutil.Must(release.Parse(name))[0].Behavior() }

func TestEachGoroutineSeesItsOwnGates(t *testing.T) {
	const gate = "HPAScaleToZero"
	expect := func(want bool) {
		for range 1000 {
			if feature.DefaultFeatureGate.Enabled(gate) != want {
				t.Errorf("the gate is not %t", want)
				return
			}
		}
	}
	var running sync.WaitGroup
	running.Go(func() { Settings{}.On(on("1.34")).Run(func() { expect(false) }) })
	running.Go(func() { Settings{gate: true}.On(on("1.34")).Run(func() { expect(true) }) })
	running.Go(func() { expect(true) })
	running.Go(func() {
		Settings{gate: false}.On(on("1.37")).Run(func() {
			Settings{}.On(on("1.37")).Run(func() { expect(true) })
			expect(false)
		})
		expect(true)
	})
	running.Wait()
}

func TestDefaultsAreUpstreamsWhereItCanEmulate(t *testing.T) {
	for _, name := range []string{"1.34", "1.35", "1.36", "1.37"} {
		upstream := feature.DefaultMutableFeatureGate.DeepCopyAndReset()
		if err := upstream.SetEmulationVersion(version.MustParse(name)); err != nil {
			t.Fatal(err)
		}
		view := Settings{}.On(on(name))
		for gate := range specs() {
			if got := view.Enabled(string(gate)); got != upstream.Enabled(gate) {
				t.Errorf("%s on %s: got %t", gate, name, got)
			}
		}
	}
}

func TestSettings(t *testing.T) {
	for _, c := range []struct {
		release, gate string
		settings      Settings
		want          bool
	}{
		{"1.30", "JobSuccessPolicy", nil, false}, // removed upstream
		{"1.31", "JobSuccessPolicy", nil, true},
		{"1.37", "JobSuccessPolicy", nil, true},
		{"1.30", "JobSuccessPolicy", Settings{"JobSuccessPolicy": true}, true},
		{"1.37", "JobSuccessPolicy", Settings{"JobSuccessPolicy": false}, true},
		{"1.34", "HPAScaleToZero", Settings{"AllAlpha": true}, true},
		{"1.34", "HPAScaleToZero", Settings{"AllAlpha": true, "HPAScaleToZero": false}, false},
		{"1.30", "EnvFiles", Settings{"EnvFiles": true}, false}, // not there yet
	} {
		if got := c.settings.On(on(c.release)).Enabled(c.gate); got != c.want {
			t.Errorf("%s on %s with %v: got %t", c.gate, c.release, c.settings, got)
		}
	}
}
