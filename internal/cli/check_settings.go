package cli

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/crdsmith/crdsmith/internal/input/render/variables"
	"github.com/crdsmith/crdsmith/internal/input/repository"
	"github.com/crdsmith/crdsmith/internal/kube/release"
)

// configure fills in from the project's file what no flag says.
func (f *checkFlags) configure(cmd *cobra.Command, firstInput string) error {
	here, err := os.Getwd()
	if err != nil {
		return err
	}
	given := cmd.Flags().Changed
	if !given("config") {
		f.config = findConfig(here)
	}
	c, err := readConfig(f.config)
	if err != nil {
		return err
	}
	orSetting(given("crds"), &f.crds, c.CRDs)
	orSetting(given("ignore"), &f.ignore, c.Ignore)
	orSetting(given("kubernetes"), &f.kubernetes, cmp.Or(c.Kubernetes, f.kubernetes))
	orSetting(given("render"), &f.render, c.Render == nil || *c.Render)
	orSetting(given("require-schemas"), &f.requireSchemas, c.RequireSchemas)
	orSetting(given("require-rendered"), &f.requireRendered, c.RequireRendered)
	orSetting(given("review"), &f.review, c.Review)
	orSetting(given("policies"), &f.policies, c.Policies)
	orSetting(given("apply"), &f.apply, c.Apply)
	f.featureGates, f.runtimeConfig = c.FeatureGates.with(f.featureGates), c.RuntimeConfig.with(f.runtimeConfig)
	f.isPinned = given("kubernetes") || c.Kubernetes != ""
	f.isConfigGiven = given("config")
	f.locked, err = f.lockedAt(firstInput)
	if err != nil {
		return err
	}
	// A cluster that is older than all known releases is no release to check against.
	if pin, isSaved := f.locked.store.Lock.Cluster(); isSaved && !f.isPinned {
		if _, err := release.Parse(pin.Resolved); err == nil {
			f.kubernetes, f.isPinned = pin.Resolved, true
		}
	}
	f.roots, f.variables = c.roots(f.config), map[string]string{}
	maps.Copy(f.variables, c.Substitute)
	for _, pair := range f.substitute {
		name, value, isPair := strings.Cut(pair, "=")
		if !isPair || !variables.IsName(name) {
			return fmt.Errorf("--substitute: %q is not NAME=VALUE", pair)
		}
		f.variables[name] = value
	}
	if given("exclude") {
		f.excluded = repository.Patterns{}.With(here, f.exclude...)
		return nil
	}
	dir, err := filepath.Abs(filepath.Dir(f.config))
	f.excluded = repository.Patterns{}.With(dir, c.Exclude...)
	return err
}

func orSetting[T any](isGiven bool, flag *T, setting T) {
	if !isGiven {
		*flag = setting
	}
}
