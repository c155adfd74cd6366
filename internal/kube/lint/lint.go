// Package lint warns of what a server accepts and then mishandles:
//
//   - objects whose content is pruned away (pruning.go)
//   - keywords that contradict each other (contradiction.go)
//   - fields that can hold no value (novalue.go)
//   - CRDs that are not established, or are denied a name (conditions.go)
//   - nulls that server-side apply refuses (nulls.go)
//   - printer columns and scale paths that name no field (paths.go)
//   - objects too large to apply or to store (size.go)
//   - CRDs that crash old releases (crash.go)
package lint

import (
	"slices"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

// A Linter finds the warnings on one CRD. It is safe for concurrent use.
type Linter struct {
	Definition *crd.Definition

	once     sync.Once
	always   []diag.Finding // the same on every release
	crashes  []diag.Path    // each x-kubernetes-int-or-string
	suspects []suspect
}

// Findings returns the release's findings on the CRD and, if it is accepted, the warnings.
func (l *Linter) Findings(b *release.Behavior) []diag.Finding {
	judgement := l.Definition.Judge(b)
	if judgement.CRD == nil {
		return slices.Clone(judgement.Findings)
	}
	return slices.Concat(judgement.Findings, l.warnings(b, judgement.CRD))
}

// warnings returns the warnings on a CRD that the release stores in that form.
func (l *Linter) warnings(b *release.Behavior, stored *apiextensions.CustomResourceDefinition) []diag.Finding {
	d := l.Definition
	l.once.Do(func() {
		l.always = slices.Concat(sizeOfDefinition(d, stored), danglingPaths(d, stored))
		for _, s := range d.Schemas(stored) {
			l.always = slices.Concat(l.always, prunedObjects(d, stored, s), contradictions(stored, s))
			schema.Walk(s.Root, func(n *schema.Node) {
				if isSuspect(n) {
					l.suspects = append(l.suspects, suspect{s, n})
				}
				if n.XIntOrString {
					l.crashes = append(l.crashes, s.Path.Join(n.Path()).Key(schema.IntOrString))
				}
			})
		}
	})
	findings := slices.Concat(l.always, l.intOrStringCrash(b), oneLetterKind(b, stored), failedConditions(b, d))
	for _, s := range l.suspects {
		findings = append(findings, s.findings(b)...)
	}
	return findings
}

// standardFields are those that every object has, whether or not its schema declares them.
var standardFields = []string{"apiVersion", "kind", "metadata"}

func prunes(stored *apiextensions.CustomResourceDefinition) bool {
	return stored.Spec.PreserveUnknownFields == nil || !*stored.Spec.PreserveUnknownFields
}
