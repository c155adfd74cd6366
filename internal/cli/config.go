package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/servererr"
)

const configName = ".crdsmith.yaml"

// A config is a project's defaults for the flags of check.
type config struct {
	CRDs       []string `yaml:"crds"`
	Kubernetes string   `yaml:"kubernetes"` // as text, so that 1.30 keeps its zero
	Exclude    []string `yaml:"exclude"`
	Ignore     []string `yaml:"ignore"`
}

// findConfig looks in dir and above it, up to the top of a git work tree. The
// result is relative to dir.
func findConfig(dir string) string {
	for up := "."; ; dir, up = filepath.Dir(dir), filepath.Join(up, "..") {
		if _, err := os.Stat(filepath.Join(dir, configName)); err == nil {
			return filepath.Join(up, configName)
		}
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil || dir == filepath.Dir(dir) {
			return ""
		}
	}
}

func readConfig(path string) (c config, err error) {
	if path == "" {
		return c, nil
	}
	text, err := source.ReadText(path)
	if err != nil {
		return c, err
	}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&c); err != nil && !errors.Is(err, io.EOF) {
		cause := strings.Join(servererr.SettingsFaults(err), "; ")
		return c, fmt.Errorf("%s: %s; it takes kubernetes, and the lists crds, exclude and ignore", path, cause)
	}
	if _, err := release.Parse(c.Kubernetes); err != nil {
		return c, fmt.Errorf("%s: kubernetes: %w", path, err)
	}
	if _, err := matchRules(c.Ignore); err != nil {
		return c, fmt.Errorf("%s: ignore: %w", path, err)
	}
	for i, crds := range c.CRDs {
		if !filepath.IsAbs(crds) {
			c.CRDs[i] = filepath.Join(filepath.Dir(path), crds)
		}
	}
	return c, nil
}
