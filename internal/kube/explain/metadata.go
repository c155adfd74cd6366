package explain

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/prose"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/servererr"
)

// FromServer starts a finding from an error of the server, in the release's own words.
func FromServer(b *release.Behavior, rule diag.Rule, path diag.Path, err *field.Error) diag.Finding {
	finding := diag.Errorf(rule, path, "%s %s", prose.Subject(path), servererr.Predicate(err))
	if err.Field != "" && err.Field != "<nil>" {
		finding.Field = err.Field
	}
	body := servererr.Body(b, err)
	finding.Server, finding.Cause = prose.Shorten(body, 1000), err.Field+": "+body
	return finding
}

var listIndex = regexp.MustCompile(`\[\d+\]`)

// SchemaField spells the field of a schema error as the release does.
func SchemaField(b *release.Behavior, name string) string {
	if strings.Contains(name, "[") && !b.Has(release.IndexedSchemaErrors) {
		return listIndex.ReplaceAllString(name, "")
	}
	return name
}

// A Metadata explains errors in the metadata of one object, or of the objects
// embedded in it.
type Metadata struct {
	Object   map[string]any
	Behavior *release.Behavior

	keysByValue map[string]map[string][]string // of each labels map, so that many faults stay cheap
}

var ownerIndex = regexp.MustCompile(`(metadata\.ownerReferences)\[\d+\]`)

// Explain points at the label, annotation or finalizer that the server means
// when it names only their map or list. It rewrites err to the release's form.
func (m *Metadata) Explain(err *field.Error) diag.Finding {
	path := diag.Resolve(m.Object, err.Field, nil)
	if ownerIndex.MatchString(err.Field) && !m.Behavior.Has(release.IndexedOwnerErrors) {
		err.Field = ownerIndex.ReplaceAllString(err.Field, "$1")
		if err.Type == field.ErrorTypeRequired {
			err.Type, err.BadValue = field.ErrorTypeInvalid, ""
		}
	}
	bad, isText := err.BadValue.(string)
	anchor, cause := diag.AtValue, servererr.ReadMetadata(err)
	switch holder, _ := path.In(m.Object); holder := holder.(type) {
	case map[string]any:
		if _, isKey := holder[bad]; isText && isKey && cause != servererr.LabelValue {
			path, anchor = path.Key(bad), diag.AtKey
		} else if key, found := m.takeKey(path, holder, bad); isText && found {
			path = path.Key(key)
		}
	case []any:
		if i := slices.IndexFunc(holder, func(item any) bool { return isText && item == bad }); i >= 0 {
			path = path.Index(i)
		}
	}
	finding := FromServer(m.Behavior, diag.Metadata, path, err).At(anchor)
	switch {
	case anchor == diag.AtKey:
		finding.Message = fmt.Sprintf("the key %s in %s %s", prose.Value(bad), path.Parent(), servererr.Predicate(err))
	case cause == servererr.NameMissing:
		finding.Message, finding.Repair = path.String()+" is required", "give the object a name, or a generateName"
	case cause == servererr.NotRFC1123 && bad != strings.ToLower(bad):
		finding.Repair = "write it in lower case"
	}
	return finding
}

// takeKey returns a key that has the value, another one each time.
func (m *Metadata) takeKey(path diag.Path, holder map[string]any, value string) (string, bool) {
	if m.keysByValue == nil {
		m.keysByValue = map[string]map[string][]string{}
	}
	index := m.keysByValue[path.String()]
	if index == nil {
		index = map[string][]string{}
		for _, key := range slices.Sorted(maps.Keys(holder)) {
			if text, isText := holder[key].(string); isText {
				index[text] = append(index[text], key)
			}
		}
		m.keysByValue[path.String()] = index
	}
	keys := index[value]
	if len(keys) == 0 {
		return "", false
	}
	index[value] = append(keys[1:], keys[0])
	return keys[0], true
}
