package registry

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/servererr"
	"github.com/crdsmith/crdsmith/internal/prose"
)

// word gives the frequent errors a message and a repair of their own.
func (l *locator) word(f *diag.Finding, err *field.Error, cause servererr.Fault) {
	subject := prose.Subject(f.Path)
	bad, hasValue := scalarText(err.BadValue)
	if f.Anchor == diag.AtKey {
		subject = "a key in " + prose.Subject(f.Path.Parent())
	}
	// say is for an error that depends on no other value.
	say := func(rule diag.Rule, repair, format string, args ...any) {
		f.Rule, f.Repair, f.Reads = rule, repair, nil
		f.Message = fmt.Sprintf("%s is %s, ", subject, l.shown(f.Path, err)) + fmt.Sprintf(format, args...)
	}
	switch cause.Sort {
	case servererr.OfMissingName:
		f.Message, f.Repair, f.Reads = subject+" is required", "give the object a name, or a generateName", nil
	case servererr.OfMissing:
		l.wordMissing(f, cause)
	case servererr.OfChoice:
		say(diag.Enum, "", "but must be %s", prose.List(prose.Quoted(cause.Choices), "or"))
		if !f.Path.Exists(l.Doc.Object) {
			f.Message = fmt.Sprintf("%s is not set, and must be %s", subject, prose.List(prose.Quoted(cause.Choices), "or"))
		} else if similar, found := prose.Closest(bad, cause.Choices); found {
			f.Repair = fmt.Sprintf("did you mean %q?", similar)
			f.Replacement, _ = prose.OnlyClosest(bad, cause.Choices)
		}
	case servererr.OfSubdomain:
		say(diag.Format, l.tidyName(bad, ".-"), "but may have only lower-case letters, digits, - and ., with a letter or digit at each end")
	case servererr.OfDNSLabel:
		say(diag.Format, l.tidyName(bad, "-"), "but may have only lower-case letters, digits and -, with a letter or digit at each end")
	case servererr.OfLetterFirst:
		say(diag.Format, l.tidyName(bad, "-"), "but may have only lower-case letters, digits and -, must start with a letter, and must not end in -")
	case servererr.OfLabelValue:
		say(diag.Format, "replace the other characters, or use an annotation", "but a label's value may have only letters, digits, -, _ and ., with a letter or digit at each end")
	case servererr.OfKey:
		say(diag.Format, "write it like app or example.com/tier", "but may have only letters, digits, -, _ and ., with a letter or digit at each end, after an optional domain and /")
	case servererr.OfDataKey:
		say(diag.Format, "rename it; a volume's items can still give it any path", "but may have only letters, digits, -, _ and .")
	case servererr.OfLength:
		say(diag.Length, "shorten it", "which has %d characters, and at most %s are allowed", len(bad), cause.Bound)
	case servererr.OfPort:
		say(diag.Range, "", "but a port is from 1 to 65535")
	case servererr.OfPortName:
		say(diag.Format, l.tidyName(bad, "-"), "but a port's name has lower-case letters, digits and single hyphens, and at least one letter")
		if bad != "" && strings.Trim(bad, "0123456789") == "" && f.Path.Last() != "name" {
			f.Repair = "remove the quotes to make it a number"
		}
	case servererr.OfMinimum:
		say(diag.Range, "", "but must be at least %s", cause.Bound)
	case servererr.OfIP:
		say(diag.Format, "write it like 10.9.8.7 or 2001:db8::1", "which is not an IP address")
	case servererr.OfAPIServiceName:
		say(diag.Metadata, fmt.Sprintf("name it %q", cause.Bound), "but an APIService is named after its version and group")
		f.Reads = []diag.Path{diag.Keys("spec")}
	case servererr.OfCEL:
		f.Rule, f.Message, f.Reads = diag.CELCompile, subject+" does not compile: "+cause.Bound, nil
	case servererr.OfRepeat:
		l.wordRepeat(f, bad, hasValue)
	case servererr.OfReference:
		l.wordReference(f, bad)
	case servererr.OfSelector:
		l.wordSelector(f)
	case servererr.OfLimit:
		l.wordLimit(f, bad, cause)
	case servererr.OfImmutable:
		l.wordImmutable(f, err)
	default:
		f.Message = subject + " " + prose.Shorten(servererr.Predicate(err), 400)
		if hasValue && bad != "" && err.Type == field.ErrorTypeInvalid && l.kind.Kind != "Secret" {
			f.Message = fmt.Sprintf("%s, which is %s, %s", subject, l.shown(f.Path, err), prose.Shorten(servererr.Predicate(err), 400))
		}
	}
}

// shown spells the value of an error as the user wrote it.
func (l *locator) shown(path diag.Path, err *field.Error) string {
	bad, _ := scalarText(err.BadValue)
	written, _ := path.In(l.result())
	if text, _ := scalarText(written); text == bad && written != nil {
		return prose.Value(written)
	}
	return prose.Value(bad)
}

// orMissing rewords an error on the zero or empty string that stands for a missing value.
func (l *locator) orMissing(f *diag.Finding, err *field.Error) {
	written, _ := f.Path.In(l.Doc.Object)
	bad, hasValue := scalarText(err.BadValue)
	if written != nil || !hasValue || bad != "" && bad != "0" || err.Type != field.ErrorTypeInvalid || f.Rule == diag.Immutable {
		return
	}
	f.Rule, f.Message = diag.Required, prose.Subject(f.Path)+" is required"
	f.Repair = "add it to " + prose.Subject(f.Path.Parent())
	// A Service's target port defaults to its port.
	f.Folded = f.Path.Last() == "targetPort"
}

var otherCharacters = regexp.MustCompile(`[^a-z0-9.]+`)

// tidyName suggests a name that has only lower-case letters, digits and some punctuation.
func (l *locator) tidyName(name, punctuation string) string {
	if l.Doc.Rendered != nil {
		return "" // the user may have written only a part of it
	}
	tidy := otherCharacters.ReplaceAllString(strings.ToLower(name), "-")
	if !strings.Contains(punctuation, ".") {
		tidy = strings.ReplaceAll(tidy, ".", "-")
	}
	tidy = strings.Trim(tidy, punctuation)
	if tidy == "" || tidy == name || len(tidy) > 63 {
		return ""
	}
	return fmt.Sprintf("try %q", tidy)
}

// hints say what to add, for the fields that are missing most often.
var hints = map[string]string{
	"accessModes": "add one, such as ReadWriteOnce",
	"apiGroups":   `add one; "" is the group of Pods and Services`,
	"containers":  "add one, with a name and an image",
	"pathType":    "add Prefix, Exact or ImplementationSpecific",
	"selector":    "add matchLabels, with labels of the pod template",
	"verbs":       "add one, such as get",
}

func (l *locator) wordMissing(f *diag.Finding, cause servererr.Fault) {
	f.Reads = nil
	if cause.Choices != nil {
		f.Message = fmt.Sprintf("%s must be %s", prose.Subject(f.Path), prose.List(prose.Quoted(cause.Choices), "or"))
		f.Repair = "set it in " + prose.Subject(f.Path.Parent())
		return
	}
	value, exists := f.Path.In(l.Doc.Object)
	switch {
	case exists && !isZero(value):
		f.Message, f.Reads = prose.Subject(f.Path)+" is incomplete: "+cause.Bound, []diag.Path{f.Path}
		return
	case exists && cause.Bound == "":
		f.Message = prose.Subject(f.Path) + " must not be empty"
	}
	switch hint := hints[f.Path.Last()]; {
	case hint != "":
		f.Repair = hint
	case exists:
		f.Repair = "give it a value"
	case len(f.Path) > 1:
		f.Repair = "add it to " + prose.Subject(f.Path.Parent())
	}
}

func (l *locator) relate(f *diag.Finding, path diag.Path, anchor diag.Anchor, message string) {
	if path.Exists(l.Doc.Object) {
		f.Related = append(f.Related, l.Doc.Relate(path, anchor, message))
	}
}

// wordRepeat points at the first item that has the value too.
func (l *locator) wordRepeat(f *diag.Finding, bad string, hasValue bool) {
	f.Rule, f.Repair = diag.DuplicateItem, "remove or change one of the two"
	f.Message = prose.Subject(f.Path) + " repeats an earlier item"
	if !hasValue {
		return
	}
	f.Message = fmt.Sprintf("%s repeats %s", prose.Subject(f.Path), prose.Value(bad))
	for depth := len(f.Path) - 1; depth >= 0; depth-- {
		if !f.Path[depth].IsIndex {
			continue
		}
		list := f.Path[:depth]
		f.Reads = []diag.Path{list}
		for _, other := range l.index(list)[bad] {
			if other.anchor == diag.AtValue && other.path[depth].Index < f.Path[depth].Index && slices.Equal(other.path[depth+1:], f.Path[depth+1:]) {
				l.relate(f, other.path, diag.AtValue, "the first one")
				return
			}
		}
		return
	}
}

// wordReference names the nearest volume, for a mount that names none.
func (l *locator) wordReference(f *diag.Finding, bad string) {
	f.Message = fmt.Sprintf("%s is %s, which the object does not define", prose.Subject(f.Path), prose.Value(bad))
	const belowPod = 5 // containers, an index, volumeMounts, an index, name
	if len(f.Path) <= belowPod || f.Path.Last() != "name" || !strings.HasPrefix(f.Path[len(f.Path)-3].Key, "volume") {
		return
	}
	volumes := f.Path[:len(f.Path)-belowPod].Key("volumes")
	f.Reads = []diag.Path{volumes, claimTemplates}
	own := namesAt(l.Doc.Object, volumes, "name")
	names := slices.Concat(own, namesAt(l.Doc.Object, claimTemplates, "metadata", "name"))
	f.Message = fmt.Sprintf("%s is %s, but the pod has no such volume", prose.Subject(f.Path), prose.Value(bad))
	similar, found := prose.Closest(bad, names)
	hasFaultyVolume := slices.ContainsFunc(l.errs, func(err *field.Error) bool { return strings.HasPrefix(err.Field, volumes.Dotted()+"[") })
	switch {
	case slices.Contains(names, bad) || bad == "":
		// The server leaves out a volume that has a fault.
		f.Message, f.Folded = fmt.Sprintf("%s names a volume that the server refuses", prose.Subject(f.Path)), true
	case found:
		f.Repair = fmt.Sprintf("did you mean %q?", similar)
		if !hasFaultyVolume {
			f.Replacement, _ = prose.OnlyClosest(bad, names)
		}
		if i := slices.Index(own, similar); i >= 0 {
			l.relate(f, volumes.Index(i).Key("name"), diag.AtValue, "the nearest volume")
		}
	case len(names) > 0:
		f.Repair = fmt.Sprintf("add it to %s, or use %s", volumes, prose.List(prose.Quoted(names), "or"))
	default:
		f.Repair = "add it to " + volumes.String()
	}
}

// wordSelector points at the label that differs, and at the selector.
func (l *locator) wordSelector(f *diag.Finding) {
	selector := diag.Keys("spec", "selector")
	f.Rule, f.Reads = diag.SelectorMismatch, []diag.Path{selector, f.Path}
	f.Message, f.Repair = "spec.selector does not select the labels of the pod template", "make the two agree"
	written, _ := selector.In(l.Doc.Object)
	object, _ := written.(map[string]any)
	if object == nil {
		f.Folded = slices.ContainsFunc(l.errs, func(err *field.Error) bool { return err.Field == selector.Dotted() })
		return
	}
	wanted := selector.Key("matchLabels")
	if l.kind.Kind == "ReplicationController" {
		wanted = selector
	}
	value, _ := wanted.In(l.Doc.Object)
	pairs, _ := value.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		label := f.Path.Key(key)
		has, exists := label.In(l.Doc.Object)
		if has == pairs[key] {
			continue
		}
		l.relate(f, wanted.Key(key), diag.AtValue, "the selector")
		f.Message = fmt.Sprintf("the selector asks for the label %s: %s, which the pod template lacks", key, prose.Value(pairs[key]))
		f.Repair, f.Anchor = "add it to "+f.Path.String(), diag.AtKey
		if exists {
			f.Message = fmt.Sprintf("the pod template has the label %s: %s, but the selector asks for %s", key, prose.Value(has), prose.Value(pairs[key]))
			f.Path, f.Repair, f.Anchor = label, "make the two agree", diag.AtValue
		}
		return
	}
	l.relate(f, selector, diag.AtKey, "the selector")
}

func (l *locator) wordLimit(f *diag.Finding, bad string, cause servererr.Fault) {
	resources := diag.Resolve(l.Doc.Object, f.Field, nil).Parent()
	request, limit := resources.Key("requests", cause.Choices[0]), resources.Key("limits", cause.Choices[0])
	f.Rule, f.Path, f.Reads = diag.Range, request, []diag.Path{request, limit}
	f.Message = fmt.Sprintf("%s is %s, which is more than the limit of %s", request, bad, cause.Bound)
	f.Repair = "lower the request, or raise the limit"
	if value, exists := limit.In(l.Doc.Object); exists && value == nil {
		f.Repair = "a limit of null counts as 0, so remove its key"
	}
	l.relate(f, limit, diag.AtKey, "the limit")
}

func (l *locator) wordImmutable(f *diag.Finding, err *field.Error) {
	if l.before == nil {
		return
	}
	frozen := l.resolve(err.Field)
	f.Rule, f.Path, f.Anchor = diag.Immutable, l.change(frozen), diag.AtValue
	f.Reads = []diag.Path{frozen}
	f.Message = prose.Subject(f.Path) + " cannot be changed"
	before, _ := f.Path.In(l.before)
	after, _ := f.Path.In(l.result())
	switch {
	case l.kind.Kind == "Secret" && f.Path[0].Key == "data":
		f.Path = l.resolve("data[" + f.Path.Last() + "]")
	case l.kind.Kind == "PersistentVolumeClaim" && f.Path.Parent().Last() == "requests" && isScalar(before) && isScalar(after):
		f.Message += fmt.Sprintf(" from %v to %v: a claim can only grow, and only once it is bound", before, after)
	case isScalar(after) && !f.Path.Exists(l.old.Object) && before != nil && l.kind.Kind == "Service":
		f.Message += " to " + prose.Value(after) + " once the server has chosen it"
	case isScalar(before) && isScalar(after):
		f.Message += fmt.Sprintf(" from %s to %s", prose.Value(before), prose.Value(after))
	case before == nil && after != nil:
		f.Message = prose.Subject(f.Path) + " cannot be added in an update"
	case before != nil && after == nil:
		f.Message = prose.Subject(f.Path) + " cannot be removed in an update"
	}
	f.Repair = "undo that, or delete the " + l.kind.Kind + " and create it again"
	if slices.Contains([]string{"PersistentVolume", "PersistentVolumeClaim"}, l.kind.Kind) {
		f.Repair = "undo that, or move the data to a new " + l.kind.Kind
	}
	f.Related = append(f.Related, l.old.Doc.Relate(f.Path, diag.AtValue, "the old object"))
}
