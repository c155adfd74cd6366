//go:build unix

package cli

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

const backupCRD = "../../examples/backup/crd.yaml"

// A process is a program that runs until it is stopped, or its test ends.
type process struct {
	cmd     *exec.Cmd
	ended   chan struct{}
	logFile string
	tempDir string // its TMPDIR
}

func startProcess(t *testing.T, program string, args ...string) *process {
	t.Helper()
	if testing.Short() {
		t.Skip("starts a server")
	}
	p := &process{cmd: exec.Command(program, args...), ended: make(chan struct{}), logFile: filepath.Join(t.TempDir(), "log"), tempDir: t.TempDir()}
	log, err := os.Create(p.logFile)
	must(t, err)
	defer log.Close()
	p.cmd.Stdout, p.cmd.Stderr, p.cmd.Env = log, log, append(os.Environ(), "TMPDIR="+p.tempDir)
	must(t, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait() // stop returns the status
		close(p.ended)
	}()
	t.Cleanup(func() { p.stop(os.Kill) })
	return p
}

// stop returns the exit status.
func (p *process) stop(signal os.Signal) int {
	_ = p.cmd.Process.Signal(signal) // it may have ended
	<-p.ended
	return p.cmd.ProcessState.ExitCode()
}

func (p *process) output() string {
	text, _ := os.ReadFile(p.logFile)
	return string(text)
}

// await fails the test if the process ends before the condition holds.
func (p *process) await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for giveUp := time.After(2 * time.Minute); !holds(); {
		select {
		case <-p.ended:
			t.Fatalf("%v before %s:\n%s", p.cmd.ProcessState, what, p.output())
		case <-giveUp:
			t.Fatalf("gave up waiting until %s:\n%s", what, p.output())
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// A served is a "crdsmith serve" that is ready.
type served struct {
	*process
	config  *rest.Config
	core    *kubernetes.Clientset
	backups dynamic.ResourceInterface // in the namespace "team"
}

func startServe(t *testing.T, flags ...string) *served {
	t.Helper()
	path := filepath.Join(t.TempDir(), "kubeconfig")
	p := startProcess(t, "crdsmith", append([]string{"serve", "--write-kubeconfig", path}, flags...)...)
	p.await(t, "the kubeconfig appeared", func() bool { return exists(path) })
	config, err := clientcmd.BuildConfigFromFlags("", path)
	must(t, err)
	config.QPS = -1
	backups := dynamic.NewForConfigOrDie(config).Resource(schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "backups"})
	return &served{p, config, kubernetes.NewForConfigOrDie(config), backups.Namespace("team")}
}

func newBackup() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "example.com/v1", "kind": "Backup", "metadata": map[string]any{"generateName": "backup-"},
		"spec": map[string]any{"volume": "data", "target": map[string]any{"bucket": "archive"}},
	}}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, os.ErrNotExist)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
