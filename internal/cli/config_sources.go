package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/remote"
	"github.com/crdsmith/crdsmith/internal/input/render"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/prose"
)

// A configSource is a download that the settings name.
type configSource struct{ render.Source }

// sourceKeys are the keys of each form, of which the first tells the form.
var sourceKeys = [][]string{{"url"}, {"git", "ref", "path"}, {"chart", "version", "values"}, {"name", "version"}}

func (c *configSource) UnmarshalYAML(node *yaml.Node) error {
	c.At.Position = diag.Position{Line: node.Line, Column: node.Column, EndLine: node.Line, EndColumn: node.Column}
	if err := c.read(node); err != nil {
		return fmt.Errorf("line %d: sources: %w", node.Line, err)
	}
	return nil
}

func (c *configSource) read(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		name, version, _ := strings.Cut(node.Value, "@")
		return c.readProject(name, version)
	}
	var fields map[string]yaml.Node
	if err := node.Decode(&fields); err != nil {
		return errors.New("an entry is NAME@VERSION, or has url, git, chart or name")
	}
	text := func(key string) string { return fields[key].Value }
	form := slices.IndexFunc(sourceKeys, func(keys []string) bool { return text(keys[0]) != "" })
	if form < 0 {
		return errors.New("an entry needs one of url, git, chart and name")
	}
	keys := sourceKeys[form]
	for key := range fields {
		if !slices.Contains(keys, key) {
			return fmt.Errorf("an entry with %s takes only %s", keys[0], prose.List(keys, "and"))
		}
	}
	switch keys[0] {
	case "url":
		c.Request, c.Path = remote.Request{Kind: remote.File, URL: text("url")}, remote.FileName
	case "git":
		c.Request, c.Path = remote.Request{Kind: remote.Git, URL: text("git"), Version: text("ref")}, text("path")
	case "chart":
		c.Request = remote.Request{Kind: remote.Chart, URL: text("chart"), Version: text("version")}
		if !strings.Contains(c.URL, "://") {
			return errors.New("chart is the address of its repository or registry, a slash, and its name")
		}
		return c.readValues(fields["values"])
	default:
		return c.readProject(text("name"), text("version"))
	}
	return nil
}

// readValues takes them as Helm would from a file.
func (c *configSource) readValues(node yaml.Node) error {
	if node.IsZero() {
		return nil
	}
	text, err := yaml.Marshal(&node)
	if err != nil {
		return err
	}
	value, err := source.DecodeValue(text, source.YAML)
	c.Values, _ = value.(map[string]any)
	if err != nil || c.Values == nil {
		return errors.New("values needs keys with values")
	}
	return nil
}

func (c *configSource) readProject(name, version string) error {
	var isKnown bool
	c.Request, c.Path, isKnown = remote.OfProject(name, version)
	switch {
	case !isKnown:
		return fmt.Errorf("%q is no known project, and these are: %s", remote.Redact(name), strings.Join(remote.Projects(), ", "))
	case version == "" || version == "VERSION":
		return fmt.Errorf("%s needs the version that you run, as in %s@v1.2.3", name, name)
	}
	return nil
}

func (c *config) sources(file string) (sources []render.Source) {
	for _, s := range c.Sources {
		s.At.File = file
		sources = append(sources, s.Source)
	}
	return sources
}
