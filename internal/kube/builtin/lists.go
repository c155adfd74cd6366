package builtin

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/shape"
	"github.com/crdsmith/crdsmith/internal/prose"
)

// A listType says by which keys server-side apply tells the items of a list apart. A set has none.
type listType struct {
	keys     []string
	releases release.Set
}

var listTypes = sync.OnceValue(func() map[fieldName][]listType {
	all := map[fieldName][]listType{}
	for columns, releases := range rows("lists") {
		name := fieldName{columns[0], columns[1], columns[2]}
		all[name] = append(all[name], listType{strings.FieldsFunc(columns[3], func(r rune) bool { return r == ',' || r == '-' }), releases})
	}
	return all
})

// keyDefaults are not in OpenAPI v2, which the tables are made of.
var keyDefaults = map[string]string{"protocol": "TCP"}

// checkList warns of the items that a create takes and server-side apply refuses.
func checkList(b *release.Behavior, field shape.Field) (findings []diag.Finding) {
	items, _ := field.Value.([]any)
	if len(items) == 0 {
		return nil
	}
	types := listTypes()[nameOf(field)]
	which := slices.IndexFunc(types, func(t listType) bool { return b.IsIn(t.releases) })
	if which < 0 {
		return nil
	}
	if len(items) == 1 && items[0] != nil {
		return nil
	}
	firsts := map[string]int{}
	for i, item := range items {
		if item == nil {
			path := field.Path.Index(i)
			finding := diag.Warningf(diag.ApplyNull, path, "%s is null, which a create takes as an empty item but server-side apply refuses", path)
			findings = append(findings, finding.WithRepair("remove it"))
			continue
		}
		identity := types[which].identify(item)
		first, isRepeat := firsts[identity]
		if !isRepeat {
			firsts[identity] = i
			continue
		}
		path := field.Path.Index(i)
		finding := diag.Warningf(diag.ApplyDuplicate, path, "%s repeats %s of item %d, which server-side apply refuses", path, prose.Shorten(identity, 200), first)
		findings = append(findings, finding.WithRepair("remove one of the two"))
	}
	return findings
}

func (t listType) identify(item any) string {
	if len(t.keys) == 0 {
		return fmt.Sprintf("the value %#v", item)
	}
	object, _ := item.(map[string]any)
	parts := make([]string, len(t.keys))
	for i, key := range t.keys {
		value := object[key]
		if value == nil {
			value = keyDefaults[key]
		}
		parts[i] = fmt.Sprintf("%s %#v", key, value)
	}
	return "the " + strings.Join(parts, " and ")
}
