package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"github.com/rogpeppe/go-internal/testscript"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	helmregistry "helm.sh/helm/v4/pkg/registry"
	"helm.sh/helm/v4/pkg/repo/v1"
	"oras.land/oras-go/v2"
	orasremote "oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"

	"github.com/crdsmith/crdsmith/internal/testutil"
)

// TestFetch gives each script servers on loopback, and a cache of its own:
//
//	$WEB      the files in web/, which is also a chart repository, and git's HTTP server for those in git/ below /git
//	$OCI      a registry that lists two tags a page, as HOST:PORT
//	$PRIVATE  the same registry behind a login
func TestFetch(t *testing.T) {
	params := scriptParams(t, "testdata/fetch")
	setUp := params.Setup
	params.Setup = func(env *testscript.Env) error {
		s := startServers(env.WorkDir)
		env.Defer(s.stop)
		env.Values[serversKey{}] = s
		err := setUp(env) // first, since these scripts must not share a cache
		env.Vars = append(env.Vars, "WEB="+s.web.URL, "OCI="+s.open.Listener.Addr().String(), "PRIVATE="+s.private.Listener.Addr().String(),
			"HOME="+env.WorkDir, "XDG_CACHE_HOME="+filepath.Join(env.WorkDir, ".cache"), "XDG_CONFIG_HOME="+filepath.Join(env.WorkDir, ".config"),
			"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com")
		return cmp.Or(err, os.CopyFS(filepath.Join(env.WorkDir, "chart"), os.DirFS("testdata/chart")))
	}
	for name, command := range map[string]func(*servers, *testscript.TestScript, []string){
		"publish": (*servers).publish, "push": (*servers).push, "disturb": (*servers).disturb, "expand": expand,
		"offline": func(s *servers, _ *testscript.TestScript, _ []string) { s.stop() },
	} {
		params.Cmds[name] = func(ts *testscript.TestScript, _ bool, args []string) {
			command(ts.Value(serversKey{}).(*servers), ts, args)
		}
	}
	testscript.Run(t, params)
}

type serversKey struct{}

type servers struct {
	dir                string
	web, open, private *httptest.Server

	mutex  sync.Mutex
	faults map[string][]string // by the end of a path, for its next requests
}

func startServers(dir string) *servers {
	s := &servers{dir: dir, faults: map[string][]string{}}
	git, _ := exec.LookPath("git") // the scripts that need it ask for it
	web := http.NewServeMux()
	web.Handle("/", http.FileServer(http.Dir(filepath.Join(dir, "web"))))
	web.Handle("/private/", http.StripPrefix("/private", withLogin(web)))
	web.Handle("/git/", &cgi.Handler{Path: git, Args: []string{"http-backend"}, Root: "/git", Stderr: io.Discard, Env: []string{"GIT_PROJECT_ROOT=" + filepath.Join(dir, "git"), "GIT_HTTP_EXPORT_ALL=1"}})
	images := withPagedTags(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	s.web, s.open, s.private = httptest.NewServer(s.withFaults(web)), httptest.NewServer(s.withFaults(images)), httptest.NewServer(withLogin(images))
	return s
}

func (s *servers) stop() {
	s.web.Close()
	s.open.Close()
	s.private.Close()
}

func withLogin(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "user" || password != "hunter2" {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func withPagedTags(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/tags/list") {
			next.ServeHTTP(w, r)
			return
		}
		whole := httptest.NewRecorder()
		next.ServeHTTP(whole, httptest.NewRequest(http.MethodGet, r.URL.Path, nil))
		var list struct {
			Tags []string `json:"tags"`
		}
		_ = json.Unmarshal(whole.Body.Bytes(), &list) // an error has no tags
		list.Tags = slices.DeleteFunc(list.Tags, func(tag string) bool { return tag <= r.FormValue("last") })
		if len(list.Tags) > 2 {
			list.Tags = list.Tags[:2]
			w.Header().Set("Link", fmt.Sprintf(`<%s?last=%s>; rel="next"`, r.URL.Path, list.Tags[1]))
		}
		_ = json.NewEncoder(w).Encode(list) // the client notices
	})
}

// disturb is "disturb PATH-END FAULT...", where a fault is 429, cut or redirect.
func (s *servers) disturb(_ *testscript.TestScript, args []string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.faults[args[0]] = args[1:]
}

func (s *servers) nextFault(path string) string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for end, faults := range s.faults {
		if strings.HasSuffix(path, end) && len(faults) > 0 {
			s.faults[end] = faults[1:]
			return faults[0]
		}
	}
	return ""
}

func (s *servers) withFaults(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch s.nextFault(r.URL.Path) {
		case "429":
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(http.StatusTooManyRequests)
		case "cut":
			w.Header().Set("Content-Length", "1000")
			fmt.Fprint(w, "the start")
		case "redirect":
			http.Redirect(w, r, r.URL.Path+"?signature=hunter2", http.StatusFound)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// pack writes a chart's archive to web/, with a version.
func (s *servers) pack(ts *testscript.TestScript, dir, version string) (path string) {
	chart, err := loader.LoadDir(ts.MkAbs(dir))
	ts.Check(err)
	chart.Metadata.Version = version
	path, err = chartutil.Save(chart, filepath.Join(s.dir, "web"))
	ts.Check(err)
	return path
}

// publish is "publish CHART VERSION...".
func (s *servers) publish(ts *testscript.TestScript, args []string) {
	for _, version := range args[1:] {
		s.pack(ts, args[0], version)
	}
	index, err := repo.IndexDirectory(filepath.Join(s.dir, "web"), "")
	ts.Check(err)
	ts.Check(index.WriteFile(filepath.Join(s.dir, "web", "index.yaml"), 0o600))
}

// push is "push CHART NAME TAG...", or "push FILE.tgz NAME TAG" for an artifact.
func (s *servers) push(ts *testscript.TestScript, args []string) {
	name := s.open.Listener.Addr().String() + "/" + args[1]
	if strings.HasSuffix(args[0], ".tgz") {
		repository := testutil.Must(orasremote.NewRepository(name))
		repository.PlainHTTP = true
		ctx := context.Background()
		layer := testutil.Must(oras.PushBytes(ctx, repository, "application/vnd.cncf.flux.content.v1.tar+gzip", []byte(ts.ReadFile(args[0]))))
		manifest := testutil.Must(oras.PackManifest(ctx, repository, oras.PackManifestVersion1_1, "application/vnd.cncf.flux", oras.PackManifestOptions{Layers: []ocispec.Descriptor{layer}}))
		ts.Check(repository.Tag(ctx, manifest, args[2]))
		return
	}
	client := testutil.Must(helmregistry.NewClient(helmregistry.ClientOptPlainHTTP(), helmregistry.ClientOptCredentialsFile(ts.MkAbs("none.json")),
		helmregistry.ClientOptAuthorizer(auth.Client{})))
	for _, tag := range args[2:] {
		_, err := client.Push(testutil.Must(os.ReadFile(s.pack(ts, args[0], tag))), name+":"+tag)
		ts.Check(err)
	}
}

// expand is "expand FILE...", which writes the servers' addresses in place of $WEB, $OCI and $PRIVATE.
func expand(_ *servers, ts *testscript.TestScript, args []string) {
	for _, name := range args {
		text := []byte(ts.ReadFile(name))
		for _, variable := range []string{"WEB", "OCI", "PRIVATE"} {
			text = bytes.ReplaceAll(text, []byte("$"+variable), []byte(ts.Getenv(variable)))
		}
		text = bytes.ReplaceAll(text, []byte("$HOST"), []byte(strings.TrimPrefix(ts.Getenv("WEB"), "http://")))
		ts.Check(os.WriteFile(ts.MkAbs(name), text, 0o600))
	}
}
