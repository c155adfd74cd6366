package builtin

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/explain"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/servererr"
	"github.com/crdsmith/crdsmith/internal/kube/shape"
)

type fieldName struct{ pkg, owner, name string }

func nameOf(field shape.Field) fieldName {
	pkg, owner := field.Owner.Name()
	return fieldName{pkg, owner, field.Path.Last()}
}

// A history says where a field differs from the linked type.
type history struct {
	absent release.Set // the type has it, and these releases do not
	former release.Set // the reverse
}

var histories = sync.OnceValue(func() map[fieldName]history {
	all := map[fieldName]history{}
	for columns, releases := range rows("fields") {
		h := history{absent: releases}
		if columns[3] == "former" {
			h = history{former: releases}
		}
		all[fieldName{columns[0], columns[1], columns[2]}] = h
	}
	return all
})

// namesWithHistory spares most fields the longer key.
var namesWithHistory = sync.OnceValue(func() map[string]bool {
	names := map[string]bool{}
	for field := range histories() {
		names[field.name] = true
	}
	return names
})

// LacksField reports whether a field of a linked type is one that the release does not have yet.
// The type's package is named without k8s.io.
func LacksField(b *release.Behavior, pkg, owner, name string) bool {
	absent := histories()[fieldName{pkg, owner, name}].absent
	return absent != 0 && b.IsIn(absent)
}

// A Decoded object is what a release makes of a document's keys and types.
type Decoded struct {
	Kind *Kind
	Doc  *source.Document
	// Object lacks the fields that the release or the linked type does not know.
	Object map[string]any
	// Former lists the fields that only the release knows, and that are left unchecked.
	Former []diag.Path
	// Meant lists the fields that unknown ones seem to stand for.
	Meant []diag.Path

	unknown, undecodable, ofLists []diag.Finding
}

func (k *Kind) decode(b *release.Behavior, doc *source.Document) *Decoded {
	d := &Decoded{Kind: k, Doc: doc, Object: doc.Object}
	outline := shape.Of(k.Type)
	var dropped []diag.Path
	faults := outline.CheckFields(doc, doc.Object, func(field shape.Field) bool {
		var h history
		if namesWithHistory()[field.Path.Last()] {
			h = histories()[nameOf(field)]
		}
		if h == (history{}) || !b.IsIn(h.absent|h.former) {
			d.ofLists = append(d.ofLists, checkList(b, field)...)
			return false
		}
		path := slices.Clone(field.Path)
		dropped = append(dropped, path)
		if h.former != 0 {
			d.Former = append(d.Former, path)
		} else {
			d.unknown = append(d.unknown, tooNew(b, path, h.absent))
		}
		return true
	})
	d.undecodable = faults.Undecodable
	for _, path := range faults.Unknown {
		finding, meant := explain.Unknown(doc, outline, path)
		d.unknown = append(d.unknown, finding)
		if meant != nil {
			d.Meant = append(d.Meant, meant)
		}
	}
	for i, finding := range d.unknown {
		d.unknown[i].Server = servererr.UnknownFieldText(finding.Field)
	}
	d.Object = without(doc.Object, slices.Concat(dropped, faults.Unknown))
	return d
}

func tooNew(b *release.Behavior, path diag.Path, absent release.Set) diag.Finding {
	since, _ := b.NextIn(^absent)
	finding := diag.Errorf(diag.UnknownField, path, "%s is not a known field before Kubernetes %s", path, since)
	return finding.At(diag.AtKey).WithRepair("remove it, or name a later release with --kubernetes")
}

// OnRelease returns an object of the kind without the fields that the release lacks.
func (k *Kind) OnRelease(b *release.Behavior, object map[string]any) map[string]any {
	return k.decode(b, source.FromObject("", object)).Object
}

// LaterFields returns the server's errors for the fields of an object that only a later release knows.
func (k *Kind) LaterFields(b *release.Behavior, object map[string]any) (errs []string) {
	known := k.decode(release.Newest.Behavior(), source.FromObject("", object)).Object
	for _, finding := range k.decode(b, source.FromObject("", known)).unknown {
		errs = append(errs, finding.Server)
	}
	slices.Sort(errs)
	return errs
}

// without returns the object, or a copy of it that lacks some keys.
func without(object map[string]any, paths []diag.Path) map[string]any {
	if len(paths) == 0 {
		return object
	}
	object = runtime.DeepCopyJSON(object)
	for _, path := range paths {
		parent, _ := path.Parent().In(object)
		holder, _ := parent.(map[string]any)
		delete(holder, path.Last())
	}
	return object
}
