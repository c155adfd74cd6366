package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/crdsmith/crdsmith/internal/kube/release"
)

// gates collects the default of each feature gate.
type gates struct {
	defaults table
	newest   map[string]bool
}

func newGates() *gates { return &gates{defaults: table{}} }

var (
	gateName = regexp.MustCompile(`(\w+) +(?:featuregate\.Feature +)?= "(\w+)"`)
	// gateSpecs matches a gate's one spec, or from 1.32 its list of specs.
	gateSpecs   = regexp.MustCompile(`(?m)^\t(?:\w+\.)?(\w+): +\{(Default: .*|.*\n(?:\t\t.*\n)+)`)
	gateDefault = regexp.MustCompile(`Default: (true|false), PreRelease`)
)

func (g *gates) add(dir string, this release.Set) error {
	files, err := filepath.Glob(filepath.Join(dir, "pkg", "features", "*kube_features.go"))
	if err != nil {
		return err
	}
	var source strings.Builder
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		source.Write(text)
	}
	names := map[string]string{} // by constant
	for _, match := range gateName.FindAllStringSubmatch(source.String(), -1) {
		names[match[1]] = match[2]
	}
	g.newest = map[string]bool{}
	for _, match := range gateSpecs.FindAllStringSubmatch(source.String(), -1) {
		name, isOwn := names[match[1]]
		if !isOwn {
			name = match[1]
		}
		if defaults := gateDefault.FindAllStringSubmatch(match[2], -1); defaults != nil {
			g.defaults[name+" "+defaults[len(defaults)-1][1]] |= this
			g.newest[name] = true
		}
	}
	return nil
}

func (g *gates) former() table {
	rows := table{}
	for row, releases := range g.defaults {
		if name, _, _ := strings.Cut(row, " "); !g.newest[name] {
			rows[row] = releases
		}
	}
	return rows
}
