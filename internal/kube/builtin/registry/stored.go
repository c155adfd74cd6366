package registry

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/fastpath"
	"github.com/crdsmith/crdsmith/internal/kube/shape"
	"github.com/crdsmith/crdsmith/internal/kube/write"
)

// stored returns an accepted object without what the server makes up.
func (w *writer) stored(result map[string]any) map[string]any {
	result = w.sent.Kind.OnRelease(w.behavior, manifest(result))
	delete(result, "status")
	meta, _ := result["metadata"].(map[string]any)
	if w.Doc.Name() == "" {
		delete(meta, "name")
	}
	madeUp := w.madeUp(result)
	diag.Walk(result, func(path diag.Path, value any) {
		if value == write.UID && !path.Exists(w.sent.Object) {
			madeUp = append(madeUp, path)
		}
	})
	if selector := diag.Keys("spec", "selector"); w.kind.Kind == "Job" && !selector.Exists(w.sent.Object) {
		madeUp = append(madeUp, selector)
	}
	for _, path := range madeUp {
		parent, _ := path.Parent().In(result)
		holder, _ := parent.(map[string]any)
		delete(holder, path.Last())
	}
	return result
}

func isZero(value any) bool {
	switch value := value.(type) {
	case nil:
		return true
	case map[string]any:
		return len(value) == 0
	case []any:
		return len(value) == 0
	}
	return reflect.ValueOf(value).IsZero()
}

// dropped returns the fields that were sent with a value, and that the result lacks.
func (a *attempt) dropped() (paths []diag.Path) {
	var compare func(path diag.Path, sent, kept any)
	compare = func(path diag.Path, sent, kept any) {
		switch sent := sent.(type) {
		case map[string]any:
			kept, _ := kept.(map[string]any)
			for key, value := range sent {
				path := append(path, diag.Step{Key: key})
				switch child, isKept := kept[key]; {
				case len(path) == 1 && slices.Contains(neverKept, key):
				case isKept:
					compare(path, value, child)
				case !isZero(value) || value == false:
					paths = append(paths, slices.Clone(path))
				}
			}
		case []any:
			kept, _ := kept.([]any)
			for i := range min(len(sent), len(kept)) {
				compare(append(path, diag.Step{Index: i, IsIndex: true}), sent[i], kept[i])
			}
		}
	}
	if a.result() != nil {
		compare(make(diag.Path, 0, 16), a.sent.Object, a.result())
	}
	slices.SortFunc(paths, func(x, y diag.Path) int {
		return slices.CompareFunc(x, y, func(x, y diag.Step) int { return cmp.Or(cmp.Compare(x.Key, y.Key), x.Index-y.Index) })
	})
	return paths
}

// keepsAll reports whether no gate can have dropped a field. That spares most objects their encoding.
func (a *attempt) keepsAll() bool {
	return fastpath.Kept.IsOn() && a.validated != nil && shape.Holds(reflect.ValueOf(a.validated), a.sent.Object, neverKept)
}

// neverKept are the keys that the server rewrites or clears, whatever its gates.
var neverKept = []string{"metadata", "status", "stringData"}
