package definition

import (
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"

	"github.com/crdsmith/crdsmith/internal/kube/celrules"
	"github.com/crdsmith/crdsmith/internal/kube/fastpath"
)

// NeedsNoLibrary stands in for compiling a node's rules again with the oldest
// CEL environment. It reports whether that is sure to succeed.
func NeedsNoLibrary(scope *celrules.Scope, rules []apiextensions.ValidationRule) bool {
	if !fastpath.Definition.IsOn() {
		return false
	}
	for _, rule := range rules {
		for _, text := range []string{rule.Rule, rule.MessageExpression} {
			if text == "" {
				continue
			}
			if e := scope.Compile(text, rule.OptionalOldSelf); e == nil || rule.OptionalOldSelf != nil || !e.NeedsNoLibrary() {
				return false
			}
		}
	}
	return true
}
