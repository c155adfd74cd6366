package repository

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/crdsmith/crdsmith/internal/testutil"
)

func runGit(t *testing.T, args ...string) string {
	t.Helper()
	output, err := exec.Command("git", args...).Output()
	if err != nil {
		t.Fatalf("git %v: %v", args, err)
	}
	return string(output)
}

func put(t *testing.T, name, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// enterRepository makes a repository with empty files, and changes into it.
func enterRepository(t *testing.T, names ...string) {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip(err)
	}
	t.Chdir(t.TempDir())
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	runGit(t, "init", "--quiet")
	for _, name := range names {
		put(t, name, "")
	}
}

func walked(t *testing.T, dir string) (names []string, ignored int) {
	t.Helper()
	var finder Finder
	files := testutil.Must(finder.Find([]string{dir}))
	for _, file := range files {
		names = append(names, filepath.ToSlash(file.Name))
	}
	slices.Sort(names)
	ignored, _ = finder.LeftOut.Count(files)
	return names, ignored
}

func randomPatterns(random *rand.Rand) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	var text strings.Builder
	for range random.IntN(5) {
		var parts []string
		for range 1 + random.IntN(2) + random.IntN(2) {
			parts = append(parts, pick("config", "gen", "*", "**", "**", "*.yaml", "a.yaml", "?.json", "[!a].*", "[a-c]*", `\a.yaml`, "{gen,config}", "g*"))
		}
		text.WriteString(pick("", "", "", "!", "!", "#") + pick("", "", "", "/", "/", "./") + strings.Join(parts, "/") + pick("", "", "/", " ") + pick("\n", "\r\n"))
	}
	return text.String()
}

func TestAWalkKeepsWhatGitKeeps(t *testing.T) {
	var all []string
	for _, dir := range []string{"", "config/", "config/gen/", "gen/", "gen/config/", "gen/config/gen/"} {
		all = append(all, dir+"a.yaml", dir+"b.json")
	}
	enterRepository(t, all...)
	sets := [][2]string{{"./config\n"}, {"config/**/\n"}, {"*.yaml\n!/gen/**\n"}, {"*\n"}, {"gen/*\n"}}
	random := rand.New(rand.NewPCG(1, 2))
	rounds := 200
	if testing.Short() {
		rounds = 20
	}
	for range rounds {
		sets = append(sets, [2]string{randomPatterns(random), randomPatterns(random)})
	}
	path := os.Getenv("PATH")
	for _, set := range sets {
		put(t, ".gitignore", set[0])
		put(t, "gen/.gitignore", set[1])
		t.Setenv("PATH", path)
		want := strings.Fields(runGit(t, "ls-files", "--others", "--exclude-standard", "*.yaml", "*.json"))
		wantInGen := slices.DeleteFunc(slices.Clone(want), func(name string) bool { return !strings.HasPrefix(name, "gen/") })
		isGenIgnored := exec.Command("git", "check-ignore", "--quiet", "gen").Run() == nil
		for mode, path := range map[string]string{"with git": path, "without git": ""} {
			t.Setenv("PATH", path)
			if got, ignored := walked(t, "."); !slices.Equal(got, want) || ignored != len(all)-len(want) {
				t.Errorf("%q %s: got %v and %d ignored, want %v", set, mode, got, ignored, want)
			}
			if got, _ := walked(t, "gen"); !isGenIgnored && !slices.Equal(got, wantInGen) {
				t.Errorf("%q %s, in gen: got %v, want %v", set, mode, got, wantInGen)
			}
		}
	}
}

func TestAWalkFollowsTheIndexAndNestedRepositories(t *testing.T) {
	enterRepository(t, "build/added.yaml", "build/out.yaml", "private.yaml", "nested/build/a.yaml", "nested/own.yaml")
	put(t, ".gitignore", "build/\n")
	put(t, ".git/info/exclude", "private.yaml\n")
	put(t, "nested/.gitignore", "own.yaml\n")
	runGit(t, "add", "--force", "build/added.yaml")
	runGit(t, "init", "--quiet", "nested")
	runGit(t, "config", "core.fsmonitor", "touch monitored #")
	if got, ignored := walked(t, "."); !slices.Equal(got, []string{"build/added.yaml", "nested/build/a.yaml"}) || ignored != 3 {
		t.Errorf("got %v and %d ignored", got, ignored)
	}
	if got, _ := walked(t, "build"); len(got) != 2 {
		t.Errorf("a directory that is named must be read, got %v", got)
	}
	if exists(".", "monitored") {
		t.Error("git ran the repository's file monitor")
	}
}
