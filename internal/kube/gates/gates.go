// Package gates gives Kubernetes' code the feature gates of one cluster.
//
// That code reads a process-wide variable, and takes no argument for it. This
// package wraps the variable when the program starts. A goroutine inside
// [View.Run] then sees its own gates, and every other one, such as those of an
// API server in the same process, sees the process's, or those that emulate.go sets.
package gates

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/petermattis/goid"
	"k8s.io/apiserver/pkg/util/feature"
	"k8s.io/component-base/featuregate"
	_ "k8s.io/kubernetes/pkg/features" // registers the gates

	"github.com/crdsmith/crdsmith/internal/kube/builtin"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/prose"
)

func init() { feature.DefaultFeatureGate = scoped{feature.DefaultMutableFeatureGate} }

type scoped struct {
	featuregate.MutableVersionedFeatureGate
}

var views sync.Map // *View by goroutine

func (s scoped) Enabled(name featuregate.Feature) bool {
	if view, isScoped := views.Load(goid.Get()); isScoped {
		return view.(*View).Enabled(string(name))
	}
	if gate := emulated.Load(); gate != nil {
		return (*gate).Enabled(name)
	}
	return s.MutableVersionedFeatureGate.Enabled(name)
}

var (
	specs        = sync.OnceValue(feature.DefaultMutableFeatureGate.GetAllVersioned)
	dependencies = sync.OnceValue(feature.DefaultMutableFeatureGate.Dependencies)
	former       = sync.OnceValue(builtin.FormerGates)
)

// Settings are the gates that a cluster sets, as kube-apiserver's --feature-gates does.
type Settings map[string]bool

// Validate refuses a name that no release knows.
func (s Settings) Validate() error {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		if _, isFormer := former()[name]; isFormer || specs()[featuregate.Feature(name)] != nil {
			continue
		}
		known := slices.Collect(maps.Keys(former()))
		for gate := range specs() {
			known = append(known, string(gate))
		}
		slices.Sort(known)
		if similar, found := prose.Closest(name, known); found {
			return fmt.Errorf("no release has the feature gate %q; did you mean %q?", name, similar)
		}
		return fmt.Errorf("no release has the feature gate %q", name)
	}
	return nil
}

// A View is the gates of one release with some settings. It is for one goroutine.
type View struct {
	behavior *release.Behavior
	settings Settings
	asked    map[string]bool // with the answers
}

// On returns the view of a release.
func (s Settings) On(b *release.Behavior) *View {
	return &View{behavior: b, settings: s, asked: map[string]bool{}}
}

// Run calls a function in which Kubernetes' code sees these gates.
func (v *View) Run(work func()) {
	id := goid.Get()
	outer, isNested := views.Swap(id, v)
	defer func() {
		if isNested {
			views.Store(id, outer)
		} else {
			views.Delete(id)
		}
	}()
	work()
}

// Enabled reports whether a gate is on.
func (v *View) Enabled(name string) bool {
	isOn, isKnown := v.asked[name]
	if isKnown {
		return isOn
	}
	spec, _ := v.spec(name)
	isOn = spec.Default
	for _, key := range []string{groupOf[string(spec.PreRelease)], name} {
		if setting, isSet := v.settings[key]; isSet && !spec.LockToDefault {
			isOn = setting
		}
	}
	v.asked[name] = isOn
	return isOn
}

var groupOf = map[string]string{string(featuregate.Alpha): "AllAlpha", string(featuregate.Beta): "AllBeta"}

// spec returns what a gate is in the release, and whether the release has it.
func (v *View) spec(name string) (featuregate.FeatureSpec, bool) {
	history := specs()[featuregate.Feature(name)]
	if history == nil {
		on := former()[name]
		_, isAhead := v.behavior.NextIn(on)
		return featuregate.FeatureSpec{Default: v.behavior.IsIn(on) || !isAhead, LockToDefault: !v.behavior.IsIn(on) && !isAhead}, false
	}
	for _, spec := range slices.Backward(history) {
		// A server stays compatible with the release before it.
		isCompatible := spec.MinCompatibilityVersion == nil || v.behavior.Reached(int(spec.MinCompatibilityVersion.Minor())+1)
		if v.behavior.Reached(int(spec.Version.Minor())) && isCompatible {
			return spec, true
		}
	}
	return featuregate.FeatureSpec{LockToDefault: true}, false
}

// Asked returns the gates that were read, had this value, and can be set in the release.
func (v *View) Asked(value bool) (names []string) {
	for name, isOn := range v.asked {
		if spec, exists := v.spec(name); exists && !spec.LockToDefault && isOn == value {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// With returns a view in which some gates have a value. Those that are turned on bring the ones that they need.
func (v *View) With(value bool, names ...string) *View {
	settings := Settings{}
	maps.Copy(settings, v.settings)
	for len(names) > 0 {
		var needed []string
		for _, name := range names {
			settings[name] = value
			for _, other := range dependencies()[featuregate.Feature(name)] {
				if value && !settings[string(other)] {
					needed = append(needed, string(other))
				}
			}
		}
		names = needed
	}
	return settings.On(v.behavior)
}

// Size counts the gates that are set.
func (v *View) Size() int { return len(v.settings) }
