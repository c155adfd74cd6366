package diff

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/load"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/write"
)

// TryObjects takes the objects in the files through both sets of CRDs. One
// that breaks may decide an undecided change. It returns a result for each
// file or object that cannot be read.
func (d *Diff) TryObjects(ctx context.Context, files []*source.File) (unreadable []diag.Result, err error) {
	d.Objects = &diag.ObjectResults{}
	byKind := map[[2]string][]*pair{}
	for _, p := range d.pairs {
		if p.old != nil && !p.refused {
			key := [2]string{p.old.Group(), p.old.Kind()}
			byKind[key] = append(byKind[key], p)
		}
	}
	defer d.gather()
	return load.EachObject(ctx, files, func(doc *source.Document) {
		group, _ := doc.GroupVersion()
		pairs := byKind[[2]string{group, doc.Kind()}]
		var invalid []diag.BrokenObject
		for _, p := range pairs {
			switch fault, wasValid := p.try(ctx, doc); {
			case !wasValid:
				invalid = append(invalid, *fault)
			case fault != nil:
				d.Objects.Broken = append(d.Objects.Broken, *fault)
				return
			}
		}
		switch {
		case len(pairs) == 0:
			d.Objects.Skipped++
		case len(invalid) == len(pairs):
			d.Objects.Invalid = append(d.Objects.Invalid, invalid[0])
		default:
			d.Objects.Unaffected++
		}
	})
}

// try returns how the object breaks, or nil. If the old CRD does not accept it, it returns why.
func (p *pair) try(ctx context.Context, doc *source.Document) (broken *diag.BrokenObject, accepted bool) {
	breaks := func(at diag.Path, message string) *diag.BrokenObject {
		return &diag.BrokenObject{
			File: doc.Chunk.File.Name, Position: doc.Locate(at, diag.AtValue), Message: message, Rejected: true,
			APIVersion: doc.APIVersion(), Kind: doc.Kind(), Namespace: doc.Namespace(), Name: doc.Name(),
		}
	}
	defer func() {
		if fault := recover(); fault != nil {
			broken, accepted = breaks(nil, fmt.Sprint("it could not be tried: ", fault)), true
		}
	}()
	_, version := doc.GroupVersion()
	newest := p.newest().Behavior()
	before := p.old.Judge(newest)
	if before.CRD == nil || !slices.Contains(before.ServedVersions(), version) {
		return breaks(diag.Keys("apiVersion"), "the old CRD does not serve its version"), false
	}
	// An export has a resourceVersion, which a new object must not.
	object := maps.Clone(doc.Object)
	if metadata, isObject := object["metadata"].(map[string]any); isObject {
		metadata = maps.Clone(metadata)
		delete(metadata, "resourceVersion")
		if prefix, _ := metadata["generateName"].(string); prefix != "" && doc.Name() == "" {
			metadata["name"] = write.GeneratedName(prefix) // which an update needs
		}
		object["metadata"] = metadata
	}
	converts := !hasWebhook(before.CRD) && p.new != nil && !hasWebhook(p.new.Judge(newest).CRD)
	copies, errors := p.store(replay{ctx: ctx, converts: converts}, version, object)
	switch {
	case len(errors) > 0:
		return breaks(errors[0].Path, errors[0].Message), false
	case p.new == nil:
		return breaks(diag.Keys("kind"), "its CRD is removed"), true
	case p.new.Kind() != doc.Kind():
		return breaks(diag.Keys("kind"), "its kind is now "+p.new.Kind()), true
	case p.new.Judge(newest).CRD.Spec.Scope != before.CRD.Spec.Scope:
		return breaks(diag.Keys("metadata"), "its CRD has another scope"), true
	case !slices.Contains(p.new.Judge(newest).ServedVersions(), version):
		return breaks(diag.Keys("apiVersion"), "its version is no longer served"), true
	}
	var e effect
	for i := range copies {
		held := &copies[i]
		held.after = p.serve(p.new, version, held.before.release)
		if !e.breaks() {
			e = held.effectOn(object, held.stored, keepStatus)
		}
	}
	if !e.breaks() {
		return nil, true
	}
	for _, c := range p.changes {
		if c.try != nil && c.Version == version {
			c.try(e.was)
		}
	}
	if len(e.errors) == 0 {
		broken = breaks(e.differences[0].path, diag.DescribeEffect(e.String()))
		broken.Rejected = false
		return broken, true
	}
	broken = breaks(e.errors[0].Path, diag.DescribeEffect(e.String()))
	broken.Ratcheted = !slices.ContainsFunc(copies, func(held storedCopy) bool {
		_, refusals := held.write(held.after, held.stored, held.stored, keepStatus)
		return len(refusals) > 0
	})
	return broken, true
}

// A storedCopy is an object as the old CRD stores it on the release of a replay.
type storedCopy struct {
	replay
	stored map[string]any
}

// store writes an object under the old CRD on the named releases or, without
// any, on the newest that accepts it. If none does, the errors are the newest's.
func (p *pair) store(t replay, version string, object map[string]any) (copies []storedCopy, errors []diag.Finding) {
	storeOn := func(r release.Release) []diag.Finding {
		t.before = p.serve(p.old, version, r)
		stored, refusals := t.write(t.before, object, nil, keepStatus)
		if len(refusals) == 0 {
			copies = append(copies, storedCopy{t, stored})
		}
		return refusals
	}
	isDone := func() bool { return len(copies) > 0 && p.options.Target == nil }
	errors = storeOn(p.newest())
	if isDone() {
		return copies, nil
	}
	for _, r := range p.releasesOf(t.before.Version)[1:] {
		if !isDone() {
			storeOn(r)
		}
	}
	if len(copies) > 0 {
		return copies, nil
	}
	return nil, errors
}
