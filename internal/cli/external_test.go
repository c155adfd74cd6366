//go:build external && unix

package cli

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestExternalScripts adds two commands to those of scriptParams: "serve" and "terraform-offline".
func TestExternalScripts(t *testing.T) {
	params := scriptParams(t, "testdata/external")
	params.Cmds["serve"], params.Cmds["terraform-offline"] = serveUntilEnd, terraformOffline
	testscript.Run(t, params)
}

// serveUntilEnd runs "crdsmith serve ARG..." until the script ends, and points later commands at it.
func serveUntilEnd(ts *testscript.TestScript, _ bool, args []string) {
	path := ts.MkAbs("kubeconfig")
	// The child says when the server is ready, and ends with its input.
	cmd := exec.Command("crdsmith", append(append([]string{"serve", "--write-kubeconfig", path}, args...), "--", "sh", "-c", "echo ready; cat")...)
	var log strings.Builder
	cmd.Dir, cmd.Stderr = ts.MkAbs("."), &log
	input, err := cmd.StdinPipe()
	ts.Check(err)
	output, err := cmd.StdoutPipe()
	ts.Check(err)
	ts.Check(cmd.Start())
	ts.Defer(func() {
		_ = input.Close()
		if err := cmd.Wait(); err != nil || log.Len() > 0 {
			ts.Fatalf("the server did not stop quietly (error: %v):\n%s", err, &log)
		}
	})
	if line, _ := bufio.NewReader(output).ReadString('\n'); line != "ready\n" {
		ts.Fatalf("the server did not start: %s", line)
	}
	ts.Setenv("KUBECONFIG", path)
	ts.Setenv("KUBE_CONFIG_PATH", path)
	ts.Setenv("HOME", ts.MkAbs("home")) // for the clients' caches
}

// terraformOffline makes Terraform take providers from where conda-forge
// installs them, beside its bin directory, and ask no other host.
func terraformOffline(ts *testscript.TestScript, _ bool, _ []string) {
	program, err := exec.LookPath("terraform")
	ts.Check(err)
	settings := fmt.Appendf(nil, "provider_installation {\n  filesystem_mirror {\n    path = %q\n  }\n}\n", filepath.Join(program, "../../plugins"))
	ts.Check(os.WriteFile(ts.MkAbs("terraformrc"), settings, 0o600))
	ts.Setenv("TF_CLI_CONFIG_FILE", ts.MkAbs("terraformrc"))
	ts.Setenv("CHECKPOINT_DISABLE", "1")
	ts.Setenv("TF_CLI_ARGS", "-no-color")
	ts.Setenv("TF_INPUT", "0")
	ts.Setenv("TMPDIR", os.TempDir()) // the script's own is too long for the provider's socket
}

func TestKubectlProxy(t *testing.T) {
	t.Parallel()
	p := startProcess(t, "crdsmith", "serve", "--crds", backupCRD, "--", "kubectl", "proxy", "--port=0", "--cache-dir", t.TempDir())
	t.Cleanup(func() { p.stop(os.Interrupt) }) // a kill would leave kubectl running
	var address string
	p.await(t, "the proxy listened", func() bool {
		_, err := fmt.Sscanf(p.output(), "Starting to serve on %s\n", &address)
		return err == nil
	})
	for path, want := range map[string]string{
		"/apis/example.com/v1/backups":    `"BackupList"`,
		"/openapi/v2":                     `"com.example.v1.Backup"`,
		"/swagger.json":                   `"com.example.v1.Backup"`,
		"/openapi/v3/apis/example.com/v1": `"x-kubernetes-validations"`,
	} {
		answer, err := http.Get("http://" + address + path)
		must(t, err)
		body, err := io.ReadAll(answer.Body)
		must(t, err)
		must(t, answer.Body.Close())
		if !strings.Contains(string(body), want) {
			t.Errorf("%s lacks %s: %s %.200s", path, want, answer.Status, body)
		}
	}
}
