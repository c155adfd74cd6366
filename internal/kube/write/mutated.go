package write

import (
	"reflect"
	"slices"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// Rebase moves findings from an object that policies have mutated to the same places in the object before.
func Rebase(findings []diag.Finding, before, after map[string]any) {
	for i := range findings {
		f := &findings[i]
		path, isKept := follow(f.Path, before, after)
		was, _ := path.In(before)
		now, exists := f.Path.In(after)
		_, isMap := now.(map[string]any)
		if exists && (!isKept || !isMap && !reflect.DeepEqual(was, now)) {
			f.Message, f.Repair, f.Replacement = f.Message+", after the mutating policies have run", "check the policy that sets it", ""
		}
		if !isKept {
			f.Anchor = diag.AtKey
		}
		f.Path = path
	}
}

// follow finds each list item by its name or value. It stops at the list if a mutation added the item.
func follow(path diag.Path, before, after any) (_ diag.Path, isKept bool) {
	moved := slices.Clone(path)
	for depth, step := range path {
		if !step.IsIndex {
			continue
		}
		item, exists := path[:depth+1].In(after)
		newList, _ := path[:depth].In(after)
		oldList, _ := moved[:depth].In(before)
		items, _ := oldList.([]any)
		if !exists || len(newList.([]any)) == len(items) {
			continue
		}
		name := diag.Keys("name")
		moved[depth].Index = slices.IndexFunc(items, func(other any) bool {
			return name.Text(item) != "" && name.Text(other) == name.Text(item) || reflect.DeepEqual(other, item)
		})
		if moved[depth].Index < 0 {
			return moved[:depth], false
		}
	}
	return moved, true
}
