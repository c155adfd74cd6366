package resource

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/version"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/write"
)

func (a *attempt) warnOfDeprecation() {
	spec := &a.Version.CRD.Spec
	this := spec.Versions[slices.IndexFunc(spec.Versions, func(v apiextensions.CustomResourceDefinitionVersion) bool { return v.Name == a.Version.Name })]
	if !this.Deprecated {
		return
	}
	finding := diag.Warningf(diag.DeprecatedVersion, diag.Keys("apiVersion"), "%s/%s %s is deprecated", spec.Group, this.Name, spec.Names.Kind)
	newest := this.Name
	for _, other := range spec.Versions {
		if other.Served && !other.Deprecated && version.CompareKubeAwareVersionStrings(other.Name, newest) > 0 {
			newest = other.Name
		}
	}
	switch {
	case this.DeprecationWarning != nil:
		finding.Message = *this.DeprecationWarning
	case newest != this.Name:
		finding.Repair = fmt.Sprintf("use %s/%s %s", spec.Group, newest, spec.Names.Kind)
	}
	finding.Server = finding.Sentence()
	a.report(finding)
}

func (a *attempt) warnOfFinalizers() {
	standard := []string{metav1.FinalizerOrphanDependents, metav1.FinalizerDeleteDependents, "kubernetes"}
	for i, name := range a.meta.Finalizers {
		if !strings.Contains(name, "/") && !slices.Contains(standard, name) && a.isNew(name) && a.behavior.Has(release.FinalizerWarnings) {
			finding := diag.Warningf(diag.FinalizerName, diag.Keys("metadata", "finalizers").Index(i), "the finalizer %q may clash with another controller's", name)
			finding.Field = "metadata.finalizers"
			a.report(finding.WithRepair("give it a domain and a path, as in example.com/cleanup"))
		}
	}
}

// storage names the version in which the object is stored.
func (a *attempt) storage() (name string, hasWebhook bool) {
	name, _ = apiextensions.GetCRDStorageVersion(a.Version.CRD) // an accepted CRD has one
	if a.Unconverted {
		name = a.Version.Name
	}
	conversion := a.Version.CRD.Spec.Conversion
	return name, conversion != nil && conversion.Strategy == apiextensions.WebhookConverter
}

// readBack gives the object as the next write finds it. A conversion webhook is taken to lose nothing.
func (a *attempt) readBack() {
	a.object = runtime.DeepCopyJSON(a.object)
	if name, hasWebhook := a.storage(); name != a.Version.Name && !hasWebhook {
		a.convertThrough(a.Version.Definition.Version(a.behavior, name), hasWebhook)
	}
	applyDefaults(a.Version, a.object)
}

// store takes an accepted object to the storage version and back, as the
// server does before it answers. Reading applies the defaults once more,
// which is how a status that was reset gets its default.
func (a *attempt) store() map[string]any {
	name, hasWebhook := a.storage()
	if !a.WantStored && (name == a.Version.Name || hasWebhook) {
		return nil
	}
	if !a.WantStored {
		if pruned, done := a.Version.Definition.Version(a.behavior, name).Pruner.Apply(a.object); done && len(pruned.Unknown) == 0 {
			return nil
		}
	}
	a.object = runtime.DeepCopyJSON(a.object) // it shares values with the document and the schema
	if name == a.Version.Name {
		a.defaultStatus()
	} else {
		a.convertThrough(a.Version.Definition.Version(a.behavior, name), hasWebhook)
	}
	if !a.WantStored {
		return nil
	}
	write.ClearGenerated(a.meta)
	a.meta.Name = a.Doc.Name()
	setMetadata(a.object, a.meta)
	return a.object
}

// defaultStatus gives a status that was reset its default. All else has had its defaults
// since it was decoded, and upstream would visit every declared field to find that out.
func (a *attempt) defaultStatus() {
	root := a.Version.Structural()
	if _, hasStatus := a.object[statusKey]; hasStatus || root == nil {
		return
	}
	onlyStatus := map[string]structural.Structural{statusKey: root.Properties[statusKey]}
	defaulting.Default(a.object, &structural.Structural{Properties: onlyStatus})
}

func (a *attempt) convertThrough(storage *crd.Version, hasWebhook bool) {
	before := runtime.DeepCopyJSON(a.object)
	_, lost, _ := normalize(storage, a.object, dropMalformed)
	for _, path := range dropped(lost, before, a.object) {
		if _, written := path.In(a.Doc.Object); !written {
			continue
		}
		finding := diag.Warningf(diag.StorageLoss, path, "%s is accepted and then lost, because the storage version %s does not declare it", path, storage.Name).
			WithRepair("declare it in %s too, or add a conversion webhook", storage.Name)
		if hasWebhook {
			finding = diag.Warningf(diag.StorageLoss, path, "%s is left out of the stored form, because the storage version %s does not declare it and crdsmith calls no conversion webhook", path, storage.Name).
				WithRepair("write the object in %s to see all of it", storage.Name)
		}
		a.report(finding.At(diag.AtKey))
	}
	applyDefaults(storage, a.object)
	_, _, _ = normalize(a.Version, a.object, dropMalformed) // the metadata was decoded before
}
