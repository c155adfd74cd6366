package crdsmith_test

import (
	"context"
	"errors"
	"os"
	"reflect"
	"sync"
	"testing"

	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/crdsmith/crdsmith"
)

func TestConcurrentChecksAgree(t *testing.T) {
	compatibility := environment.DefaultCompatibilityVersion().String()
	options := crdsmith.Options{CRDs: []crdsmith.Input{crdsmith.Path("examples/backup/crd.yaml")}, Kubernetes: "1.34..1.37", Stored: true}
	inputs := []crdsmith.Input{crdsmith.Path("examples/faulty"), crdsmith.Path("examples/backup/nightly.yaml"), crdsmith.Path("testdata/cases")}
	want := check(t, options, inputs...)

	checker, err := crdsmith.NewChecker(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	var running sync.WaitGroup
	for range 4 {
		running.Go(func() {
			got, err := checker.Check(t.Context(), inputs...)
			if err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("a concurrent check gave other results, or the error %v", err)
			}
		})
	}
	running.Wait()
	if now := environment.DefaultCompatibilityVersion().String(); now != compatibility {
		t.Errorf("the global compatibility version went from %s to %s", compatibility, now)
	}
}

func TestACacheIsUsedOnlyIfAskedFor(t *testing.T) {
	home, dir := t.TempDir(), t.TempDir()
	t.Setenv("XDG_CACHE_HOME", home)
	options := crdsmith.Options{CRDs: []crdsmith.Input{crdsmith.Path("examples/backup/crd.yaml")}, Kubernetes: "1.34..1.37", Stored: true}
	inputs := []crdsmith.Input{crdsmith.Path("examples/faulty"), crdsmith.Path("examples/backup/nightly.yaml")}
	want := check(t, options, inputs...)

	options.CacheDir = dir
	for _, state := range []string{"an empty", "a filled"} {
		if got := check(t, options, inputs...); !reflect.DeepEqual(got, want) {
			t.Errorf("with %s cache\n%+v\nwithout\n%+v", state, got, want)
		}
	}
	if entries, _ := os.ReadDir(dir); len(entries) == 0 {
		t.Error("nothing was kept in CacheDir")
	}
	if entries, _ := os.ReadDir(home); len(entries) > 0 {
		t.Errorf("the user's cache directory has %v", entries)
	}
}

func TestCheckStopsWithItsContext(t *testing.T) {
	checker, err := crdsmith.NewChecker(t.Context(), crdsmith.Options{})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := checker.Check(ctx, crdsmith.Path("testdata/definitions")); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
}

func TestBadOptionsAreErrors(t *testing.T) {
	for name, options := range map[string]crdsmith.Options{
		"release": {Kubernetes: "2.0"},
		"level":   {Validate: "loose"},
		"path":    {CRDs: []crdsmith.Input{crdsmith.Path("no-such-file")}},
		"zero":    {Old: []crdsmith.Input{{}}},
	} {
		if _, err := crdsmith.NewChecker(t.Context(), options); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}
