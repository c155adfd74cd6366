package apiserver

import (
	"fmt"

	utilversion "k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apimachinery/pkg/version"
	utilcompatibility "k8s.io/apiserver/pkg/util/compatibility"
	"k8s.io/apiserver/pkg/util/feature"
	"k8s.io/component-base/compatibility"

	"github.com/crdsmith/crdsmith/internal/kube/builtin"
	"github.com/crdsmith/crdsmith/internal/kube/gates"
	"github.com/crdsmith/crdsmith/internal/kube/release"
)

// A Cluster says which Kubernetes to be.
type Cluster struct {
	Target        release.Target // one release, or none for the newest
	FeatureGates  gates.Settings
	RuntimeConfig builtin.RuntimeConfig
	// OwnsProcess says that the process ends with the server. That may then leave goroutines behind, and set the version of CEL, which is never reset.
	OwnsProcess bool
}

func (c Cluster) release() release.Release {
	if len(c.Target) == 0 {
		return release.Newest
	}
	return c.Target[0]
}

// Validate refuses what upstream cannot emulate, and the names that no release has.
func (c Cluster) Validate() error {
	if _, err := c.effectiveVersion(); err != nil {
		return err
	}
	if err := c.FeatureGates.Validate(); err != nil {
		return err
	}
	return c.RuntimeConfig.Validate()
}

func (c Cluster) effectiveVersion() (compatibility.MutableEffectiveVersion, error) {
	effective := utilcompatibility.DefaultBuildEffectiveVersion()
	wanted := utilversion.MustParse(c.release().String()).WithPatch(0)
	effective.SetEmulationVersion(utilversion.MajorMinor(wanted.Major(), wanted.Minor()))
	if len(c.Target) > 1 || len(effective.Validate()) > 0 {
		newest := effective.BinaryVersion()
		const emulatedReleases = 3 // upstream's policy
		return nil, fmt.Errorf("a server can be one release from %s to %d.%d, and not %s", newest.OffsetMinor(-emulatedReleases), newest.Major(), newest.Minor(), c.Target)
	}
	return effective, nil
}

func (s *Server) emulate(cluster Cluster) error {
	if err := cluster.Validate(); err != nil {
		return err
	}
	effective, _ := cluster.effectiveVersion()
	done, err := cluster.FeatureGates.Emulate(effective.EmulationVersion())
	if err != nil {
		return err
	}
	s.onStop(func() error { done(); return nil })
	s.version = stampedVersion{effective}
	if cluster.OwnsProcess {
		registered, _ := utilcompatibility.DefaultComponentGlobalsRegistry.ComponentGlobalsOrRegister(compatibility.DefaultKubeComponent, effective, feature.DefaultMutableFeatureGate)
		registered.SetEmulationVersion(effective.EmulationVersion())
	}
	return nil
}

// stampedVersion supplies the version that Kubernetes' own build stamps in.
// Helm and Terraform refuse the placeholder that the library has.
type stampedVersion struct{ compatibility.EffectiveVersion }

// Info names the emulated release. Upstream's names the binary's, by which charts and tests would choose APIs that are not served.
func (v stampedVersion) Info() *version.Info {
	info := v.EffectiveVersion.Info()
	info.GitVersion = "v" + release.Linked + "+crdsmith"
	if info.EmulationMinor != info.Minor {
		info.Minor, info.GitVersion = info.EmulationMinor, "v"+v.EmulationVersion().String()+".0+crdsmith"
	}
	info.GitCommit = ""
	return info
}
