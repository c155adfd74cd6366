package corpustest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/crdsmith/crdsmith/internal/testutil/editor"
)

const prometheus = `apiVersion: monitoring.coreos.com/v1
kind: Prometheus
metadata: {name: main}
spec:
  replicas: 2
  retention: 30d
  resources:
    requests: {memory: 400Mi}
  serviceMonitorSelector:
    matchLabels: {team: shop}
  key0: a
`

// BenchmarkKeystroke types into a Prometheus resource, in the directory of CRDs that CRDSMITH_WORKSPACE names.
// Each edit renames an unknown key, and ends when a diagnostic has the new name.
func BenchmarkKeystroke(b *testing.B) {
	dir, binary := os.Getenv("CRDSMITH_WORKSPACE"), os.Getenv("CRDSMITH_BINARY")
	if dir == "" || binary == "" {
		b.Skip("CRDSMITH_WORKSPACE or CRDSMITH_BINARY is not set")
	}
	b.Run("crdsmith", func(b *testing.B) { measureTyping(b, exec.Command(binary, "lsp"), dir, nil) })
	b.Run("yaml-language-server", func(b *testing.B) {
		schemas := b.TempDir()
		if output, err := exec.Command(binary, "publish", "--format", "jsonschema", "--out", schemas, dir).CombinedOutput(); err != nil {
			b.Fatalf("%v: %s", err, output)
		}
		off := editor.Object{"enable": false}
		settings := editor.Object{"validate": true, "schemaStore": off, "kubernetesCRDStore": off, "schemas": editor.Object{filepath.Join(schemas, "all.json"): "*.yaml"}}
		measureTyping(b, exec.Command("yaml-language-server", "--stdio"), dir, []editor.Object{settings, {}, {}, {}, {}})
	})
}

func measureTyping(b *testing.B, server *exec.Cmd, dir string, settings []editor.Object) {
	const name = "prometheus.yaml"
	start := time.Now()
	e := editor.Start(b, server, dir, editor.Object{"workspace": editor.Object{"configuration": true}}, settings)
	await := func(key string) time.Duration {
		e.Await(key+" is flagged", func() bool {
			return slices.ContainsFunc(e.Shown(name), func(d editor.Diagnostic) bool { return strings.Contains(d.Message, key+" ") })
		})
		return time.Since(start)
	}
	e.Open(name, prometheus)
	first := await("key0")
	var times []time.Duration
	var early float64
	for b.Loop() {
		key := fmt.Sprint("key", len(times)+1)
		start = time.Now()
		e.Change(name, &editor.Range{Start: editor.Position{Line: 10, Character: 2}, End: editor.Position{Line: 10, Character: 99}}, key+": a")
		if times = append(times, await(key)); len(times) <= 1000 {
			early = megabytes(server, "VmRSS")
		}
	}
	slices.Sort(times)
	b.ReportMetric(first.Seconds()*1000, "first-ms")
	b.ReportMetric(times[len(times)*95/100].Seconds()*1000, "p95-ms")
	b.ReportMetric(early, "MB-after-1000")
	b.ReportMetric(megabytes(server, "VmRSS"), "MB-at-end")
	b.ReportMetric(megabytes(server, "VmHWM"), "MB-at-peak")
}

// megabytes returns a figure of Linux for a process, or 0 on other systems.
func megabytes(cmd *exec.Cmd, figure string) (size float64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
	_, rest, _ := strings.Cut(string(status), figure+":")
	_, _ = fmt.Sscan(rest, &size)
	return size * 1024 / 1e6
}
