package cli

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/render"
	"github.com/crdsmith/crdsmith/internal/input/render/variables"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/builtin"
	"github.com/crdsmith/crdsmith/internal/kube/gates"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/servererr"
	"github.com/crdsmith/crdsmith/internal/kube/write"
	"github.com/crdsmith/crdsmith/internal/prose"
)

const configName = ".crdsmith.yaml"

// A config is a project's defaults for the flags of check.
type config struct {
	Kubernetes string   `yaml:"kubernetes"` // as text, so that 1.30 keeps its zero
	CRDs       []string `yaml:"crds"`
	Exclude    []string `yaml:"exclude"`
	Ignore     []string `yaml:"ignore"`

	Policies      []string `yaml:"policies"`
	Apply         string   `yaml:"apply"`
	FeatureGates  switches `yaml:"featureGates"`
	RuntimeConfig switches `yaml:"runtimeConfig"`

	Sources []configSource `yaml:"sources"`

	Render          *bool             `yaml:"render"`
	Roots           []configRoot      `yaml:"roots"`
	Substitute      map[string]string `yaml:"substitute"`
	RequireSchemas  schemaRequirement `yaml:"requireSchemas"`
	RequireRendered bool              `yaml:"requireRendered"`
	Review          bool              `yaml:"review"`
}

// A configRoot is a root that check would not find, or a set of values for one.
type configRoot struct {
	Path        placedText        `yaml:"path"`
	Values      []string          `yaml:"values"`
	ReleaseName string            `yaml:"releaseName"`
	Namespace   string            `yaml:"namespace"`
	Substitute  map[string]string `yaml:"substitute"`
}

// A placedText is a setting with its line.
type placedText struct {
	text string
	at   diag.Position
}

func (p *placedText) UnmarshalYAML(node *yaml.Node) error {
	p.at = diag.Position{Line: node.Line, Column: node.Column, EndLine: node.Line, EndColumn: node.Column}
	return node.Decode(&p.text)
}

// A schemaRequirement is true, false, or the kinds that may lack a schema.
type schemaRequirement struct {
	isOn       bool
	exceptions []string
}

func (s *schemaRequirement) Set(text string) error {
	isOn, err := strconv.ParseBool(text)
	if err != nil {
		isOn, s.exceptions = true, append(s.exceptions, strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' })...)
	}
	s.isOn = isOn
	return nil
}

func (s *schemaRequirement) String() string { return strings.Join(s.exceptions, ",") }
func (s *schemaRequirement) Type() string   { return "kinds" }

func (s *schemaRequirement) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.SequenceNode {
		return node.Decode(&s.isOn)
	}
	s.isOn = true
	return node.Decode(&s.exceptions)
}

func (c *config) roots(file string) (roots []render.Root) {
	for _, r := range c.Roots {
		root := render.Root{Path: besideConfig(file, r.Path.text), ReleaseName: r.ReleaseName, Namespace: r.Namespace, Variables: r.Substitute}
		root.At = source.Trail{File: file, Position: r.Path.at}
		for _, name := range r.Values {
			root.Values = append(root.Values, besideConfig(file, name))
		}
		roots = append(roots, root)
	}
	return roots
}

func besideConfig(file, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(file), path)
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
		return c, fmt.Errorf("%s: %s; it takes %s", path, cause, prose.List(settingsOf(reflect.TypeFor[config]()), "and"))
	}
	if _, err := release.Parse(c.Kubernetes); err != nil {
		return c, fmt.Errorf("%s: kubernetes: %w", path, err)
	}
	if _, err := matchRules(c.Ignore); err != nil {
		return c, fmt.Errorf("%s: ignore: %w", path, err)
	}
	for i, crds := range c.CRDs {
		c.CRDs[i] = besideConfig(path, crds)
	}
	for i, policies := range c.Policies {
		c.Policies[i] = besideConfig(path, policies)
	}
	if _, err := write.ParseApply(c.Apply); err != nil {
		return c, fmt.Errorf("%s: apply: %w", path, err)
	}
	if err := gates.Settings(c.FeatureGates).Validate(); err != nil {
		return c, fmt.Errorf("%s: featureGates: %w", path, err)
	}
	if err := builtin.RuntimeConfig(c.RuntimeConfig).Validate(); err != nil {
		return c, fmt.Errorf("%s: runtimeConfig: %w", path, err)
	}
	for i, root := range c.Roots {
		if root.Path.text == "" {
			return c, fmt.Errorf("%s: roots: entry %d has no path", path, i+1)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Substitute)) {
		if !variables.IsName(name) {
			return c, fmt.Errorf("%s: substitute: %q is no name of a variable; use letters, digits and underscores", path, name)
		}
	}
	return c, nil
}

// settingsOf returns the keys that a struct is read from.
func settingsOf(settings reflect.Type) (keys []string) {
	for field := range settings.Fields() {
		keys = append(keys, field.Tag.Get("yaml"))
	}
	return keys
}
