package crd

import (
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apiserver/pkg/util/webhook"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/release"
)

// This file follows the controllers that accept the names of a stored CRD and
// then establish it. Clashes between two CRDs are in set.go.

// A BadCABundle is a caBundle without a certificate, which keeps a CRD from being established.
type BadCABundle struct {
	Path diag.Path
	// Injector is the annotation that asks a controller to replace the bundle, or "".
	Injector string
}

var injectors = []string{
	"cert-manager.io/inject-ca-from",
	"cert-manager.io/inject-ca-from-secret",
	"cert-manager.io/inject-apiserver-ca",
	"service.beta.openshift.io/inject-cabundle",
}

// BadCABundle returns the fault in a CRD that the release accepts, or nil.
func (d *Definition) BadCABundle(b *release.Behavior) *BadCABundle {
	stored := d.Judge(b).CRD
	conversion := stored.Spec.Conversion
	if conversion == nil || conversion.WebhookClientConfig == nil || !b.Has(release.ValidCABundles) {
		return nil
	}
	isValid := len(webhook.ValidateCABundle(nil, conversion.WebhookClientConfig.CABundle)) == 0
	if isValid || d.saysEstablished() || d.Old != nil && d.Old.saysEstablished() {
		return nil
	}
	bad := &BadCABundle{Path: d.pathOf("spec.conversion.webhookClientConfig.caBundle")}
	if i := slices.IndexFunc(injectors, func(name string) bool { return stored.Annotations[name] != "" }); i >= 0 {
		bad.Injector = injectors[i]
	}
	return bad
}

// saysEstablished is true for a copy from a cluster that serves the CRD, which no later fault undoes.
func (d *Definition) saysEstablished() bool {
	crd := d.decode().crd
	return crd != nil && apiextensions.IsCRDConditionTrue(crd, apiextensions.Established)
}

// An UnacceptedName is a name that an update asks for while the CRD holds it in another role.
type UnacceptedName struct {
	Name string
	Path diag.Path
}

// UnacceptedName returns what leaves the names of an accepted update not accepted, or nil.
func (d *Definition) UnacceptedName() *UnacceptedName {
	if d.Old == nil || d.Old.decode().crd == nil || d.decode().crd == nil {
		return nil
	}
	return FindUnacceptedName(d.Old.decode().crd.Spec.Names, d.decode().crd.Spec.Names)
}

// FindUnacceptedName returns the name for which the server sets NamesAccepted
// to False after an update between these defaulted names, or nil. A new CRD
// may repeat its own names, but a name that an update adds must be unused.
func FindUnacceptedName(held, wanted apiextensions.CustomResourceDefinitionNames) *UnacceptedName {
	// The server tries again whenever it has accepted a name, which may have freed another.
	const roles = 5
	var refused *UnacceptedName
	for range roles {
		held, refused = acceptNames(held, wanted)
	}
	return refused
}

// acceptNames is one round of the server's naming controller.
func acceptNames(held, wanted apiextensions.CustomResourceDefinitionNames) (accepted apiextensions.CustomResourceDefinitionNames, refused *UnacceptedName) {
	resources := append([]string{held.Plural, held.Singular}, held.ShortNames...)
	kinds := []string{held.Kind, held.ListKind}
	choose := func(key, heldName, wantedName string, used []string) string {
		if wantedName != heldName && slices.Contains(used, wantedName) {
			refused = &UnacceptedName{wantedName, namesPath.Key(key)}
			return heldName
		}
		return wantedName
	}
	accepted = wanted
	accepted.Plural = choose("plural", held.Plural, wanted.Plural, resources)
	accepted.Singular = choose("singular", held.Singular, wanted.Singular, resources)
	accepted.Kind = choose("kind", held.Kind, wanted.Kind, kinds)
	accepted.ListKind = choose("listKind", held.ListKind, wanted.ListKind, kinds)
	for i, name := range wanted.ShortNames {
		isOwnName := name == held.Plural || name == held.Singular
		if isOwnName && !slices.Contains(held.ShortNames, name) {
			accepted.ShortNames = held.ShortNames
			return accepted, &UnacceptedName{name, namesPath.Key("shortNames").Index(i)}
		}
	}
	return accepted, refused
}
