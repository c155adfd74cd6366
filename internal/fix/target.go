package fix

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/lint"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

// findingsOn returns the findings of each release of the target, without positions.
func findingsOn(object object, target release.Target) (findings []diag.Finding) {
	linter := lint.Linter{Definition: &crd.Definition{Doc: source.FromObject("", object)}}
	var memo release.Memo[struct{}]
	for _, r := range target {
		memo.Get(r.Behavior(), func(b *release.Behavior) (_ struct{}) {
			findings = append(findings, linter.Findings(b)...)
			return
		})
	}
	return findings
}

func needsRepair(object object, target release.Target) bool {
	if object["apiVersion"] == v1beta1 && !target.Lacks(release.V1) {
		return true
	}
	return slices.ContainsFunc(findingsOn(object, target), func(f diag.Finding) bool { return f.Severity == diag.Error || f.Fixable })
}

func isStructural(root object) bool {
	var external extv1.JSONSchemaProps
	var internal apiextensions.JSONSchemaProps
	text, _ := json.Marshal(root) // decoded JSON values always encode
	if json.Unmarshal(text, &external) != nil || extv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&external, &internal, nil) != nil {
		return false
	}
	s, err := structural.NewStructural(&internal)
	return err == nil && len(structural.ValidateStructural(nil, s)) == 0
}

// fitTarget removes what some release of the target refuses or crashes on.
func (r *repairer) fitTarget(spec object) {
	needsV1beta1 := r.Target.Lacks(release.V1)
	if needsV1beta1 && !r.isV1beta1() {
		r.toV1beta1(spec)
	}
	crashes := slices.ContainsFunc(r.Target, func(target release.Release) bool { return lint.IntOrStringCrashes(target.Behavior()) })
	for _, root := range r.schemas() {
		root.walk(func(n *node) {
			if crashes && n.is(schema.IntOrString) {
				r.avoidIntOrString(n)
			}
			if needsV1beta1 && n.has("default") {
				r.removeDefault(n)
			}
		})
	}
	// Repeat, since the server compiles the CEL rules only once the other errors are gone.
	for r.removeRefused() {
	}
	if needsV1beta1 {
		r.shareEqualParts(spec)
	}
}

func (r *repairer) avoidIntOrString(n *node) {
	r.note(diag.Same, n, schema.IntOrString, "wrote %s of %s as checks that only integers and strings pass, since the extension crashes 1.16.0 and 1.16.1", schema.IntOrString, n.subject())
	for _, holder := range append(n.branches(schema.AllOf), n) {
		if isIntOrStringAnyOf(holder, n) {
			delete(holder.fields, schema.AnyOf)
		}
	}
	delete(n.fields, schema.IntOrString)
	delete(n.fields, "type")
	n.fields[schema.PreserveUnknown] = true
	require(n.fields, object{schema.AnyOf: []any{typeTest("integer"), typeTest("string")}})
}

func (r *repairer) removeDefault(n *node) {
	r.note(diag.Changed, n, "default", "%s is no longer defaulted, since v1beta1 cannot have defaults", n.subject())
	delete(n.fields, "default")
	if n.isRequired() { // objects that relied on the default must stay accepted
		setList(n.parent.fields, "required", without(list(n.parent.fields["required"]), func(name any) bool { return name == n.name }))
	}
}

// removeRefused reports whether it removed anything.
func (r *repairer) removeRefused() (removed bool) {
	late := map[string]*crd.LateKey{}
	for _, use := range crd.LateKeys(r.crd) {
		for _, path := range use.Paths {
			late[path.String()] = use.LateKey
		}
	}
	findings := findingsOn(r.crd, r.Target)
	diag.Sort(findings)
	for _, f := range findings {
		holder, _ := f.Path.Parent().In(r.crd)
		fields, _ := holder.(object)
		key := f.Path.Last()
		if _, found := fields[key]; !found {
			continue
		}
		isUnknown := f.Rule == diag.UnknownField || f.Rule == diag.DroppedField
		lateKey := late[f.Path.String()]
		refusesKey := key == "optionalOldSelf" && isUnknown
		refusesRule := f.Rule == diag.CELCompile && r.Target.Lacks(release.Ratcheting)
		switch {
		case fields["optionalOldSelf"] == true && (refusesKey || refusesRule):
			r.note(diag.Loosened, in(fields), key, "removed a rule that needs optionalOldSelf, which Kubernetes before %s lacks", release.Ratcheting.Since())
			r.removeRule(f.Path.Parent())
			return true
		case f.Rule == diag.CELCost && f.Fixable:
			return r.boundEnums()
		case isUnknown && lateKey != nil:
			r.note(effectOfLosing(key, fields[key]), in(fields), key, "removed %s, which Kubernetes before %s refuses, so %s", key, lateKey.Known.Since(), lateKey.Loss)
		case f.Rule == diag.CELCompile && f.Fixable && key == "rule":
			r.note(diag.Loosened, in(fields), key, "removed a rule that the target cannot compile: %s", f.Repair)
			r.removeRule(f.Path.Parent())
			return true // the paths of the other rules have moved
		case f.Rule == diag.CELCompile && f.Fixable:
			r.note(diag.Same, in(fields), key, "removed %s, which the target cannot compile: %s", key, f.Repair)
		case isUnknown && f.Fixable && strings.HasPrefix(key, "x-"), isUnknown && r.legacy && !isLayoutKey(f.Path):
			r.note(diag.Same, in(fields), key, "removed %s, which no server has ever stored%s", key, suggestion(f))
		default:
			continue
		}
		delete(fields, key)
		removed = true
	}
	return removed
}

// boundEnums tells an old cost estimator how long the strings of an enum can be.
func (r *repairer) boundEnums() (changed bool) {
	for _, root := range r.schemas() {
		root.walk(func(n *node) {
			if n.schemaType() != "string" || !n.has("enum") || n.has("maxLength") {
				return
			}
			longest := 0
			for _, value := range list(n.fields["enum"]) {
				longest = max(longest, utf8.RuneCountInString(text(value)))
			}
			r.note(diag.Same, n, "enum", "gave %s the maxLength of its longest enum value, which Kubernetes before %s needs to bound the cost of rules", n.subject(), release.EnumsBoundCost.Since())
			n.fields["maxLength"] = int64(longest)
			changed = true
		})
	}
	return changed
}

func effectOfLosing(key string, value any) diag.Effect {
	if key == schema.Validations || key == schema.ListType && value != "atomic" {
		return diag.Loosened
	}
	return diag.Same
}

func suggestion(f diag.Finding) string {
	if f.Mistaken {
		return "; " + f.Repair
	}
	return ""
}

// isLayoutKey recognises a part of v1beta1 that could not be moved, and that a server did store.
func isLayoutKey(path diag.Path) bool {
	key := path.Last()
	isShared := slices.ContainsFunc(sharedKeys, func(shared sharedKey) bool { return shared.inSpec == key })
	if len(path) == 2 && (key == "version" || isShared) {
		return true
	}
	return key == "JSONPath" || key == "webhookClientConfig"
}

func (r *repairer) removeRule(path diag.Path) {
	holder, _ := path.Parent().Parent().In(r.crd)
	fields := holder.(object)
	index := path[len(path)-1].Index
	setList(fields, schema.Validations, slices.Delete(slices.Clone(list(fields[schema.Validations])), index, index+1))
}
