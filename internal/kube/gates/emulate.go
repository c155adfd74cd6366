package gates

import (
	"errors"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apiserver/pkg/util/feature"
	"k8s.io/component-base/featuregate"
)

// emulated, if set, is what goroutines without a View see in place of the process's gates.
var emulated atomic.Pointer[featuregate.MutableVersionedFeatureGate]

// emulation is that of all API servers that run in the process.
var emulation struct {
	sync.Mutex
	servers  int
	version  *version.Version
	settings Settings
}

// Emulate gives the process the gates of a release with some settings, until done is called.
// Servers that run at the same time must ask for the same, since their goroutines cannot be told apart.
func (s Settings) Emulate(release *version.Version) (done func(), _ error) {
	emulation.Lock()
	defer emulation.Unlock()
	if emulation.servers > 0 && (!emulation.version.EqualTo(release) || !maps.Equal(emulation.settings, s)) {
		return nil, errors.New("another server in this process has another release or other feature gates, and Kubernetes keeps those for the whole process")
	}
	if emulation.servers == 0 && (len(s) > 0 || !release.EqualTo(feature.DefaultMutableFeatureGate.EmulationVersion())) {
		gate := feature.DefaultMutableFeatureGate.DeepCopyAndReset()
		if err := errors.Join(gate.SetEmulationVersion(release), gate.SetFromMap(s)); err != nil {
			return nil, fmt.Errorf("cannot set the feature gates of %s: %w", release, err)
		}
		emulated.Store(&gate)
	}
	emulation.servers++
	emulation.version, emulation.settings = release, maps.Clone(s)
	return sync.OnceFunc(func() {
		emulation.Lock()
		defer emulation.Unlock()
		if emulation.servers--; emulation.servers == 0 {
			emulated.Store(nil)
		}
	}), nil
}
