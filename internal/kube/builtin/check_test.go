package builtin

import (
	"testing"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/release"
)

func TestWithoutARegistry(t *testing.T) {
	for _, c := range []struct {
		text        string
		rule        diag.Rule
		replacement string
	}{
		{"apiVersion: batch/v1beta1, kind: CronJob", diag.VersionNotServed, "batch/v1"},
		{"apiVersion: v1, kind: Deployment", diag.VersionNotServed, "apps/v1"},
		{"apiVersion: extensions/v1beta1, kind: Ingress", diag.VersionNotServed, "networking.k8s.io/v1"},
		{"apiVersion: extensions/v1beta1, kind: Ingress, spec: {backend: {serviceName: a}}", diag.VersionNotServed, ""},
		{"apiVersion: policy/v1beta1, kind: PodSecurityPolicy", diag.VersionNotServed, ""},
		{"apiVersion: apps/v1, kind: Deployment, spec: {replica: 1}", diag.UnknownField, "replicas"},
		{"apiVersion: v1, kind: Pod, spec: {hostID: true}", diag.UnknownField, ""}, // hostPID or hostIPC
		{"apiVersion: v1, kind: Pod, spec: {colour: red}", diag.UnknownField, ""},
		{"apiVersion: v1, kind: ConfigMap, data: {a: 1.10}", diag.WrongType, "1.10"},
		{"apiVersion: v1, kind: ConfigMap, data: {a: [1]}", diag.WrongType, ""},
		{"apiVersion: v1, kind: ConfigMap", diag.Metadata, ""},
	} {
		for chunk := range source.Bytes("test", []byte("{"+c.text+"}")).Chunks() {
			b, doc := release.Newest.Behavior(), chunk.Decode()[0]
			findings := RuntimeConfig(nil).Misplaced(b, doc)
			if k := Find(doc.APIVersion(), doc.Kind()); k != nil {
				findings = k.Write(t.Context(), b, Request{Doc: doc}).Findings
			}
			if len(findings) != 1 || findings[0].Rule != c.rule || findings[0].Replacement != c.replacement {
				t.Errorf("%s: got %+v", c.text, findings)
			}
		}
	}
}

func TestServes(t *testing.T) {
	for _, c := range []struct {
		apiVersion, kind string
		config           RuntimeConfig
		want             string
	}{
		{"apps/v1beta2", "Deployment", nil, "1.15"},
		{"batch/v1beta1", "CronJob", nil, "1.15..1.24"},
		{"batch/v2alpha1", "CronJob", nil, ""},
		{"batch/v2alpha1", "CronJob", RuntimeConfig{"api/alpha": true}, "1.15..1.20"},
		{"flowcontrol.apiserver.k8s.io/v1beta3", "FlowSchema", nil, "1.26..1.31"},
		{"networking.k8s.io/v1beta1", "ServiceCIDR", nil, ""},
		{"networking.k8s.io/v1", "ServiceCIDR", nil, "1.33..1.37"},
		{"apps/v1", "DaemonSet", RuntimeConfig{"api/all": false, "apps/v1/daemonsets": true}, "1.15..1.37"},
		{"apps/v1", "Deployment", RuntimeConfig{"api/all": false, "apps/v1/daemonsets": true}, ""},
	} {
		var served []string
		for _, name := range release.Minors() {
			target, err := release.Parse(name)
			if err != nil {
				t.Fatal(err)
			}
			if c.config.Serves(target[0].Behavior(), Find(c.apiVersion, c.kind)) {
				served = append(served, name)
			}
		}
		if got := release.Span(served); got != c.want {
			t.Errorf("%s %s with %v: served on %q, want %q", c.apiVersion, c.kind, c.config, got, c.want)
		}
	}
}

// A failure here, after an upgrade, means that go generate is due.
func TestTablesKnowTheLinkedRelease(t *testing.T) {
	b := release.Newest.Behavior()
	if !b.IsIn(Find("v1", "Pod").Releases) {
		t.Error("the tables end before the newest release")
	}
	for name, h := range histories() {
		if b.IsIn(h.former) {
			t.Errorf("the linked type lacks %v", name)
		}
	}
}
