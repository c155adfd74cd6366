package builtin

import (
	"testing"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/release"
)

func TestCheck(t *testing.T) {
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
			findings, _ := Check(release.Newest.Behavior(), chunk.Decode()[0], diag.Strict)
			if len(findings) != 1 || findings[0].Rule != c.rule || findings[0].Replacement != c.replacement {
				t.Errorf("%s: got %+v", c.text, findings)
			}
		}
	}
}
