package builtin_test

import (
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/crdsmith/crdsmith"
	"github.com/crdsmith/crdsmith/builtin"
	"github.com/crdsmith/crdsmith/internal/testutil"
)

const scaledToZero = `
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: shop}
spec:
  minReplicas: 0
  maxReplicas: 2
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: shop}
  metrics: [{type: External, external: {metric: {name: queue}, target: {type: Value, value: 1}}}]
`

func TestCheckersWithDifferentGates(t *testing.T) {
	var running sync.WaitGroup
	for isOn, want := range map[bool]crdsmith.Verdict{true: crdsmith.Accepted, false: crdsmith.Rejected} {
		cluster := builtin.Cluster{FeatureGates: map[string]bool{"HPAScaleToZero": isOn}}
		checker := testutil.Must(crdsmith.NewChecker(t.Context(), crdsmith.Options{BuiltIn: cluster}))
		running.Go(func() {
			for _, result := range testutil.Must(checker.Check(t.Context(), crdsmith.Bytes("many", []byte(strings.Repeat(scaledToZero+"---", 100))))) {
				if result.Verdict != want || result.Partial {
					t.Errorf("with the gate %t: got %+v", isOn, result)
				}
			}
		})
	}
	running.Wait()
}

func TestSizeOfClientSideApply(t *testing.T) {
	large := crdsmith.Bytes("large", []byte("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: "+strings.Repeat("x", 300_000)+"}}"))
	for apply, want := range map[crdsmith.Apply]crdsmith.Severity{"": crdsmith.Warning, crdsmith.ClientSide: crdsmith.Error, crdsmith.ServerSide: ""} {
		checker := testutil.Must(crdsmith.NewChecker(t.Context(), crdsmith.Options{BuiltIn: builtin.Cluster{}, Apply: apply}))
		var got crdsmith.Severity
		for _, finding := range testutil.Must(checker.Check(t.Context(), large))[0].Findings {
			got = finding.Severity
		}
		if got != want {
			t.Errorf("apply %q: got %q, want %q", apply, got, want)
		}
	}
}

func TestInvalidOptions(t *testing.T) {
	for want, options := range map[string]crdsmith.Options{
		"no release has the feature gate": {BuiltIn: builtin.Cluster{FeatureGates: map[string]bool{"Nonsense": true}}},
		"no release has the API":          {BuiltIn: builtin.Cluster{RuntimeConfig: map[string]bool{"nonsense/v1": true}}},
		"needs BuiltIn":                   {Policies: []crdsmith.Input{crdsmith.Bytes("none", nil)}},
	} {
		if _, err := crdsmith.NewChecker(t.Context(), options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheRootPackageLinksNoKubernetesAndNoRenderer(t *testing.T) {
	packages := testutil.Must(exec.Command("go", "list", "-deps", "github.com/crdsmith/crdsmith").Output())
	for _, heavy := range []string{"k8s.io/kubernetes/", "helm.sh/", "sigs.k8s.io/kustomize/"} {
		if strings.Contains(string(packages), heavy) {
			t.Errorf("it links %s", heavy)
		}
	}
}
