package registry

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/servererr"
)

// renames lead from the fields of the internal types, which some errors name, to the user's.
var renames = sync.OnceValue(func() map[*regexp.Regexp]string {
	all := map[*regexp.Regexp]string{}
	for internal, external := range map[string]string{
		`template\.(labels|annotations)\b`:                           "template.metadata.$1",
		`^spec\.persistentvolumesource$`:                             "spec",
		`\.attachedRequired$`:                                        ".attachRequired",
		`\.securityContext\.(?i:host(network|pid|ipc))$`:             ".host$1",
		`^spec\.metrics\[0\]\.resource\.target\.averageUtilization$`: "spec.targetCPUUtilizationPercentage",
		`^spec\.clusterIPs(\[0\])?$`:                                 "spec.clusterIP",
		`\.serviceAccountName$`:                                      ".serviceAccount",
		`^data\[`:                                                    "stringData[",
		`^involvedObject\b`:                                          "regarding",
	} {
		all[regexp.MustCompile(internal)] = external
	}
	return all
})

// A locator finds the places of errors in one object.
type locator struct {
	*attempt
	// scalars indexes what lies below a path by its text, so that many errors stay cheap.
	scalars map[string]map[string][]place
}

type place struct {
	path   diag.Path
	anchor diag.Anchor
}

// resolve reads a field as a path, which need not exist.
func (l *locator) resolve(name string) diag.Path {
	root := l.Doc.Object
	best := l.shiftVolume(inAnyCase(root, diag.Resolve(root, name, nil)))
	if best.Exists(root) {
		return best
	}
	for pattern, external := range renames() {
		if !pattern.MatchString(name) {
			continue
		}
		renamed := inAnyCase(root, diag.Resolve(root, pattern.ReplaceAllString(name, external), nil))
		if renamed.Exists(root) || renamed.Exists(l.result()) && !best.Exists(l.result()) {
			return renamed
		}
	}
	return best
}

// inAnyCase corrects the keys that an error spells as Go does.
func inAnyCase(root any, path diag.Path) diag.Path {
	known := existing(root, path)
	if len(known) == len(path) {
		return path
	}
	parent, _ := known.In(root)
	holder, _ := parent.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(holder)) {
		if wanted := path[len(known)]; !wanted.IsIndex && strings.EqualFold(key, wanted.Key) {
			return inAnyCase(root, known.Key(key).Join(path[len(known)+1:]))
		}
	}
	return path
}

// existing returns as much of a path as root has.
func existing(root any, path diag.Path) diag.Path {
	for !path.Exists(root) {
		path = path.Parent()
	}
	return path
}

var (
	statefulVolumes = diag.Keys("spec", "template", "spec", "volumes")
	claimTemplates  = diag.Keys("spec", "volumeClaimTemplates")
)

// shiftVolume undoes the order in which a StatefulSet's volumes are validated:
// one for each claim template, and then those that no template replaces.
func (l *locator) shiftVolume(path diag.Path) diag.Path {
	depth := len(statefulVolumes)
	if l.kind.Kind != "StatefulSet" || len(path) <= depth || !path.HasPrefix(statefulVolumes) {
		return path
	}
	claims := slices.Compact(slices.Sorted(slices.Values(namesAt(l.Doc.Object, claimTemplates, "metadata", "name"))))
	rest := path[depth].Index - len(claims)
	for i, name := range namesAt(l.Doc.Object, statefulVolumes, "name") {
		if _, isReplaced := slices.BinarySearch(claims, name); isReplaced {
			continue
		}
		if rest == 0 {
			return statefulVolumes.Index(i).Join(path[depth+1:])
		}
		rest--
	}
	return claimTemplates
}

// namesAt returns a string of each item of a list.
func namesAt(root any, list diag.Path, keys ...string) (names []string) {
	value, _ := list.In(root)
	items, _ := value.([]any)
	for _, item := range items {
		names = append(names, diag.Keys(keys...).Text(item))
	}
	return names
}

// locate returns where the user wrote what an error is about. Many errors name only
// the map or list that holds their value, or leave a step out.
func (l *locator) locate(err *field.Error, cause servererr.Fault) place {
	path := l.resolve(err.Field)
	value, exists := path.In(l.Doc.Object)
	bad, isScalar := scalarText(err.BadValue)
	// An error on the value of a toleration names its operator.
	if sibling := path.Parent().Key("value"); path.Last() == "operator" && bad != "" && value != bad && sibling.Text(l.Doc.Object) == bad {
		return place{sibling, diag.AtValue}
	}
	if _, holdsScalar := scalarText(value); holdsScalar || !isScalar || bad == "" && !exists || err.Type == field.ErrorTypeRequired {
		isKey := exists && bad != "" && cause.Sort != servererr.OfLabelValue && path.Last() == bad && value != bad
		if isKey {
			return place{path, diag.AtKey}
		}
		return place{path, diag.AtValue}
	}
	holder := existing(l.Doc.Object, path)
	// A value that the result has there is a default, and is written nowhere.
	if kept, _ := path.In(l.result()); !exists && kept != nil || len(holder) == 0 {
		return place{path, diag.AtValue}
	}
	index := l.index(holder)
	candidates := index[bad]
	fits := func(p place) bool {
		switch cause.Sort {
		case servererr.OfLabelValue:
			return p.anchor == diag.AtValue
		case servererr.OfKey:
			return p.anchor == diag.AtKey || p.path.Last() == "key"
		}
		return p.anchor == diag.AtValue || exists && len(p.path) == len(path)+1
	}
	i := slices.IndexFunc(candidates, func(p place) bool { return fits(p) && p.path.Last() == path.Last() })
	if i < 0 {
		i = slices.IndexFunc(candidates, fits)
	}
	if i < 0 {
		return place{path, diag.AtValue}
	}
	found := candidates[i]
	if i == 0 {
		index[bad] = append(candidates[1:], found) // another error with this value is about another place
	}
	return found
}

func (l *locator) index(holder diag.Path) map[string][]place {
	index := l.scalars[holder.String()]
	if index != nil {
		return index
	}
	index = map[string][]place{}
	below, _ := holder.In(l.Doc.Object)
	diag.Walk(below, func(path diag.Path, value any) {
		if key := path.Last(); key != "" {
			index[key] = append(index[key], place{holder.Join(path), diag.AtKey})
		}
		if text, isScalar := scalarText(value); isScalar {
			index[text] = append(index[text], place{holder.Join(path), diag.AtValue})
		}
	})
	l.scalars[holder.String()] = index
	return index
}

func scalarText(value any) (text string, isScalar bool) {
	switch v := reflect.Indirect(reflect.ValueOf(value)); {
	case v.Kind() == reflect.String:
		return v.String(), true
	case v.CanInt():
		return strconv.FormatInt(v.Int(), 10), true
	case v.Kind() == reflect.Bool:
		return strconv.FormatBool(v.Bool()), true
	}
	return "", false
}

// mayChange lists, for a kind whose whole spec an error names, the keys that an update may change.
var mayChange = map[string][]string{
	"Pod":                   {"image", "activeDeadlineSeconds", "tolerations", "terminationGracePeriodSeconds", "schedulingGates"},
	"PersistentVolumeClaim": {"requests", "volumeAttributesClassName"},
	"PersistentVolume": {
		"accessModes", "capacity", "claimRef", "mountOptions", "nodeAffinity", "persistentVolumeReclaimPolicy",
		"storageClassName", "volumeAttributesClassName", "volumeMode",
	},
}

// change returns the first place at or below a path where an update differs from the old object.
// It prefers one that a manifest has, to a default that follows from it.
func (l *locator) change(top diag.Path) diag.Path {
	if path := l.changeOutside(top, mayChange[l.kind.Kind]); len(path) > len(top) {
		return path
	}
	return l.changeOutside(top, nil)
}

func (l *locator) changeOutside(top diag.Path, keys []string) diag.Path {
	var changes []diag.Path
	var compare func(path diag.Path, before, after any)
	compare = func(path diag.Path, before, after any) {
		if len(path) > len(top) && slices.Contains(keys, path.Last()) {
			return
		}
		oldMap, wasMap := before.(map[string]any)
		newMap, isMap := after.(map[string]any)
		oldList, _ := before.([]any)
		newList, isList := after.([]any)
		switch {
		case wasMap && isMap:
			keys := slices.AppendSeq(slices.Collect(maps.Keys(oldMap)), maps.Keys(newMap))
			slices.Sort(keys)
			for _, key := range slices.Compact(keys) {
				compare(path.Key(key), oldMap[key], newMap[key])
			}
		case isList && len(oldList) == len(newList):
			for i := range newList {
				compare(path.Index(i), oldList[i], newList[i])
			}
		case !reflect.DeepEqual(before, after):
			changes = append(changes, path)
		}
	}
	before, _ := top.In(l.before)
	after, _ := top.In(l.result())
	compare(top, before, after)
	isWritten := func(path diag.Path) bool {
		return path.Exists(l.Doc.Object) || path.Exists(l.old.Object) || l.kind.Kind == "Secret" && len(path) == 2
	}
	if i := slices.IndexFunc(changes, isWritten); i >= 0 {
		return changes[i]
	}
	return top
}
