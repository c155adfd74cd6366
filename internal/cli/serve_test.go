//go:build unix

package cli

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// killDuringWrites kills the server while several clients write, once it has
// acknowledged so many objects. It returns all that it did acknowledge.
func killDuringWrites(t *testing.T, s *served, count int) (acknowledged []types.UID) {
	t.Helper()
	var mutex sync.Mutex
	var writers sync.WaitGroup
	for range 4 {
		writers.Go(func() {
			for {
				created, err := s.backups.Create(t.Context(), newBackup(), metav1.CreateOptions{})
				if err != nil {
					return
				}
				mutex.Lock()
				acknowledged = append(acknowledged, created.GetUID())
				if len(acknowledged) == count {
					s.stop(os.Kill)
				}
				mutex.Unlock()
			}
		})
	}
	writers.Wait()
	if len(acknowledged) < count {
		t.Fatalf("writes failed before the kill, after %d objects:\n%s", len(acknowledged), s.output())
	}
	return acknowledged
}

func expectBackups(t *testing.T, s *served, acknowledged []types.UID) {
	t.Helper()
	list, err := s.backups.List(t.Context(), metav1.ListOptions{})
	must(t, err)
	stored := map[types.UID]bool{}
	for _, item := range list.Items {
		stored[item.GetUID()] = true
	}
	for i, uid := range acknowledged {
		if !stored[uid] {
			t.Fatalf("lost object %d of the %d that were acknowledged", i+1, len(acknowledged))
		}
	}
}

func TestServeLosesNothingWhenKilled(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := startServe(t, "--data-dir", dir, "--crds", backupCRD)
	var acknowledged []types.UID
	for round := range 20 {
		acknowledged = append(acknowledged, killDuringWrites(t, s, 1+3*round)...)
		s = startServe(t, "--data-dir", dir) // the CRD has to survive too
		expectBackups(t, s, acknowledged)
	}
	t.Logf("%d objects acknowledged", len(acknowledged))
}

// Each archive is a data directory as a release left it. Never write one
// again: a new format gets a new archive, with at least the same objects.
func TestServeOpensStoredDirectories(t *testing.T) {
	if testing.Short() {
		t.Skip("unpacks a data directory and starts a server")
	}
	t.Parallel()
	archives, err := os.ReadDir("testdata/stored")
	must(t, err)
	for _, archive := range archives {
		t.Run(archive.Name(), func(t *testing.T) {
			s := startServe(t, "--data-dir", unpack(t, archive.Name()))

			_, err := s.core.CoreV1().Namespaces().Get(t.Context(), "team", metav1.GetOptions{})
			must(t, err)
			secret, err := s.core.CoreV1().Secrets("team").Get(t.Context(), "login", metav1.GetOptions{})
			must(t, err)
			if user := string(secret.Data["user"]); user != "backup" {
				t.Errorf("the secret's user is %q", user)
			}
			backup, err := s.backups.Get(t.Context(), "nightly", metav1.GetOptions{})
			must(t, err)
			if bucket, _, _ := unstructured.NestedString(backup.Object, "spec", "target", "bucket"); bucket != "archive" {
				t.Errorf("the backup's bucket is %q", bucket)
			}
			backup.SetLabels(map[string]string{"still": "writable"})
			_, err = s.backups.Update(t.Context(), backup, metav1.UpdateOptions{})
			must(t, err)

			must(t, s.core.CoreV1().Namespaces().Delete(t.Context(), "team", metav1.DeleteOptions{}))
			if _, err := s.backups.Get(t.Context(), "nightly", metav1.GetOptions{}); !apierrors.IsNotFound(err) {
				t.Errorf("the backup outlives its namespace: %v", err)
			}
		})
	}
}

func unpack(t *testing.T, archive string) (dir string) {
	t.Helper()
	dir = t.TempDir()
	must(t, exec.Command("tar", "-xzf", filepath.Join("testdata/stored", archive), "-C", dir).Run())
	return dir
}

// Format 1 validated no built-in object, collected no garbage, and kept the two kinds of Events apart.
func TestServeKeepsWhatFormat1LeftUnchecked(t *testing.T) {
	if testing.Short() {
		t.Skip("unpacks a data directory and starts a server")
	}
	t.Parallel()
	const namespace = "never-created"
	dir, ctx := unpack(t, "format-1-unchecked.tar.gz"), t.Context()
	startServe(t, "--data-dir", dir).stop(os.Kill)
	s := startServe(t, "--data-dir", dir)
	configMaps := s.core.CoreV1().ConfigMaps(namespace)

	// Once the collector has taken a new object without an owner, it has seen the old one too.
	old, err := configMaps.Get(ctx, "ownerless", metav1.GetOptions{})
	must(t, err)
	_, err = configMaps.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "new", OwnerReferences: old.OwnerReferences}}, metav1.CreateOptions{})
	must(t, err)
	s.await(t, "the new object was collected", func() bool {
		_, err := configMaps.Get(ctx, "new", metav1.GetOptions{})
		return apierrors.IsNotFound(err)
	})
	_, err = configMaps.Get(ctx, "ownerless", metav1.GetOptions{})
	must(t, err)

	label := []byte(`{"metadata":{"labels":{"a":"b"},"finalizers":null}}`)
	_, ofConfigMap := configMaps.Patch(ctx, "invalid", types.MergePatchType, label, metav1.PatchOptions{})
	_, ofSecret := s.core.CoreV1().Secrets(namespace).Patch(ctx, "invalid", types.MergePatchType, label, metav1.PatchOptions{})
	_, ofLease := s.core.CoordinationV1().Leases(namespace).Patch(ctx, "invalid", types.MergePatchType, label, metav1.PatchOptions{})
	must(t, errors.Join(ofConfigMap, ofSecret, ofLease))
	if _, err := configMaps.Patch(ctx, "invalid", types.MergePatchType, []byte(`{"data":{"also bad":""}}`), metav1.PatchOptions{}); !apierrors.IsInvalid(err) {
		t.Errorf("a new fault gives %v", err)
	}

	events, err := s.core.EventsV1().Events(namespace).List(ctx, metav1.ListOptions{})
	must(t, err)
	if len(events.Items) != 2 || events.Items[0].Note+" "+events.Items[1].Note != "core events" {
		t.Errorf("got the events %v", events.Items)
	}
}

func TestServersShareAKubeconfig(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "kubeconfig")
	servers := []*process{startProcess(t, "crdsmith", "serve", "--write-kubeconfig", path), startProcess(t, "crdsmith", "serve", "--write-kubeconfig", path)}
	for _, p := range servers {
		p.await(t, "the server was ready", func() bool { return strings.Contains(p.output(), "Serving") })
	}
	config, err := clientcmd.LoadFromFile(path)
	must(t, err)
	if len(config.Clusters) != 2 || config.Clusters["crdsmith"].Server == config.Clusters["crdsmith-2"].Server {
		t.Errorf("got the clusters %v", config.Clusters)
	}
}

func expectNoTempFiles(t *testing.T, p *process) {
	t.Helper()
	if left, err := os.ReadDir(p.tempDir); err != nil || len(left) > 0 {
		t.Errorf("TMPDIR holds %v (error: %v)", left, err)
	}
}

var stopSignals = map[string]syscall.Signal{"INT": syscall.SIGINT, "TERM": syscall.SIGTERM, "HUP": syscall.SIGHUP}

func skipIfIgnored(t *testing.T, stop os.Signal) {
	t.Helper()
	if stop == syscall.SIGHUP && signal.Ignored(stop) {
		t.Skip("under nohup, the server ignores this signal too")
	}
}

func TestServeStopsOnSignal(t *testing.T) {
	t.Parallel()
	for name, signal := range stopSignals {
		t.Run(name, func(t *testing.T) {
			skipIfIgnored(t, signal)
			s := startServe(t, "--crds", backupCRD)
			watch, err := s.backups.Watch(t.Context(), metav1.ListOptions{}) // must not hold the server up
			must(t, err)
			defer watch.Stop()
			if status := s.stop(signal); status != 0 || !strings.HasPrefix(s.output(), "Serving 1 CRD at https://127.0.0.1:") {
				t.Errorf("exit status %d:\n%s", status, s.output())
			}
			expectNoTempFiles(t, s.process)
		})
	}
}

func TestServeStopsWhileStarting(t *testing.T) {
	t.Parallel()
	p := startProcess(t, "crdsmith", "serve", "--crds", backupCRD)
	p.await(t, "the storage appeared", func() bool {
		entries, _ := filepath.Glob(filepath.Join(p.tempDir, "crdsmith-*"))
		return len(entries) > 0
	})
	// On a busy machine, the start may win the race.
	if status := p.stop(syscall.SIGTERM); status != 128+int(syscall.SIGTERM) && status != 0 {
		t.Errorf("exit status %d:\n%s", status, p.output())
	}
	expectNoTempFiles(t, p)
}

func TestServePassesSignalsOn(t *testing.T) {
	t.Parallel()
	// The child cleans up until the test has seen that the server still answers.
	const child = `trap 'echo cleaning; until [ -e "$1" ]; do sleep 0.05; done; exit 7' "$0"
		echo running; while kill -0 $PPID; do sleep 0.05; done`
	for name, signal := range stopSignals {
		t.Run(name, func(t *testing.T) {
			skipIfIgnored(t, signal)
			done := filepath.Join(t.TempDir(), "done")
			s := startServe(t, "--", "sh", "-c", child, name, done)
			s.await(t, "the child ran", func() bool { return strings.Contains(s.output(), "running") })
			must(t, s.cmd.Process.Signal(signal))
			s.await(t, "the child got the signal", func() bool { return strings.Contains(s.output(), "cleaning") })
			if _, err := s.core.ServerVersion(); err != nil {
				t.Errorf("no server while the child cleans up: %v", err)
			}
			must(t, os.WriteFile(done, nil, 0o600))
			<-s.ended
			if status := s.cmd.ProcessState.ExitCode(); status != 7 {
				t.Errorf("exit status %d:\n%s", status, s.output())
			}
			expectNoTempFiles(t, s.process)
		})
	}
}

func TestServeTakesTokenFromFile(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "token")
	must(t, os.WriteFile(file, []byte("shared\r\n"), 0o600))
	s := startServe(t, "--token-file", file)
	for token, admitted := range map[string]bool{"shared": true, "share": false, "": false} {
		config := rest.CopyConfig(s.config)
		config.BearerToken = token
		_, err := kubernetes.NewForConfigOrDie(config).CoreV1().Namespaces().List(t.Context(), metav1.ListOptions{})
		if admitted && err != nil || !admitted && !apierrors.IsUnauthorized(err) {
			t.Errorf("token %q: got error %v", token, err)
		}
	}
}
