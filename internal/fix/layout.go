package fix

import (
	"reflect"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

const (
	v1      = crd.Group + "/v1"
	v1beta1 = crd.Group + "/v1beta1"
)

// A sharedKey is a setting that v1beta1 can have once in spec, and v1 has in each version.
type sharedKey struct{ inSpec, inVersion string }

var sharedKeys = []sharedKey{
	{"subresources", "subresources"},
	{"additionalPrinterColumns", "additionalPrinterColumns"},
	{"selectableFields", "selectableFields"},
	{"validation", "schema"},
}

func (r *repairer) isV1beta1() bool { return r.crd["apiVersion"] == v1beta1 }

func columnsOf(spec object) (columns []object) {
	for _, holder := range append(objects(spec["versions"]), spec) {
		columns = append(columns, objects(holder["additionalPrinterColumns"])...)
	}
	return columns
}

// hasV1beta1Layout recognises a file in which only apiVersion was changed.
func hasV1beta1Layout(spec object) bool {
	return spec["version"] != nil || child(spec, "conversion")["webhookClientConfig"] != nil ||
		slices.ContainsFunc(sharedKeys, func(keys sharedKey) bool { return spec[keys.inSpec] != nil }) ||
		slices.ContainsFunc(columnsOf(spec), func(column object) bool { return column["JSONPath"] != nil })
}

func rename(fields object, from, to string) bool {
	value, found := fields[from]
	if _, taken := fields[to]; !found || taken {
		return false
	}
	fields[to] = value
	delete(fields, from)
	return true
}

// dropClusterState removes what kubectl get adds to a CRD.
func (r *repairer) dropClusterState() {
	metadata := child(r.crd, "metadata")
	if metadata["uid"] == nil && metadata["resourceVersion"] == nil {
		return
	}
	r.note(diag.Same, in(r.crd), "metadata", "removed the status and the metadata that belong to the cluster this was exported from")
	delete(r.crd, "status")
	for _, key := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "selfLink", "managedFields"} {
		delete(metadata, key)
	}
	removeAnnotation(metadata, "kubectl.kubernetes.io/last-applied-configuration")
}

func removeAnnotation(metadata object, key string) {
	if annotations := child(metadata, "annotations"); annotations[key] != nil {
		delete(annotations, key)
		if len(annotations) == 0 {
			delete(metadata, "annotations")
		}
	}
}

func (r *repairer) toV1(spec object) {
	if !r.legacy {
		return
	}
	if r.isV1beta1() {
		r.note(diag.Same, in(r.crd), "apiVersion", "changed apiVersion to %s, since Kubernetes 1.22 and later serve nothing else", v1)
		r.crd["apiVersion"] = v1
	}
	r.moveIntoVersions(spec)
	for _, column := range columnsOf(spec) {
		if rename(column, "JSONPath", "jsonPath") {
			r.note(diag.Same, in(column), "JSONPath", "renamed JSONPath to jsonPath, as v1 spells it")
		}
	}
	r.nestWebhook(child(spec, "conversion"))
	if text(spec["scope"]) == "" {
		r.note(diag.Same, in(spec), "scope", "wrote scope: Namespaced, which v1beta1 assumed and v1 does not")
		spec["scope"] = "Namespaced"
	}
	metadata := child(r.crd, "metadata")
	hasApproval := child(metadata, "annotations")[extv1.KubeAPIApprovedAnnotation] != nil
	if apihelpers.IsProtectedCommunityGroup(text(spec["group"])) && metadata != nil && !hasApproval {
		r.note(diag.Same, in(spec), "group", "marked the group as unapproved, since v1 wants the annotation %s here; replace it with the URL of the API review if there is one", extv1.KubeAPIApprovedAnnotation)
		ensure(metadata, "annotations")[extv1.KubeAPIApprovedAnnotation] = "unapproved, converted from v1beta1"
	}
}

func (r *repairer) moveIntoVersions(spec object) {
	if name := text(spec["version"]); name != "" && len(list(spec["versions"])) == 0 {
		spec["versions"] = []any{object{"name": name, "served": true, "storage": true}}
	}
	versions := objects(spec["versions"])
	_, hasVersion := spec["version"]
	name := text(spec["version"])
	isListed := slices.ContainsFunc(versions, func(v object) bool { return v["name"] == name })
	if hasVersion && (name == "" || isListed) {
		r.note(diag.Same, in(spec), "version", "replaced version with versions, which is all that v1 has")
		delete(spec, "version")
	}
	for _, keys := range sharedKeys {
		shared, found := spec[keys.inSpec]
		// Where a version says something else, only the author knows which is meant.
		disagrees := func(v object) bool {
			return v[keys.inVersion] != nil && shared != nil && !reflect.DeepEqual(v[keys.inVersion], shared)
		}
		if !found || len(versions) == 0 || slices.ContainsFunc(versions, disagrees) {
			continue
		}
		r.note(diag.Same, in(spec), keys.inSpec, "moved %s to versions[*].%s, where v1 has it", keys.inSpec, keys.inVersion)
		delete(spec, keys.inSpec)
		for _, version := range versions {
			if version[keys.inVersion] == nil && shared != nil {
				version[keys.inVersion] = r.editor.Clone(shared)
			}
		}
	}
}

func (r *repairer) nestWebhook(conversion object) {
	hasOldKeys := conversion["webhookClientConfig"] != nil || conversion["conversionReviewVersions"] != nil
	if conversion["strategy"] != "Webhook" || !hasOldKeys {
		return
	}
	r.note(diag.Same, in(conversion), "webhookClientConfig", "moved the webhook's settings under conversion.webhook, where v1 has them")
	webhook := ensure(conversion, "webhook")
	for from, to := range map[string]string{"webhookClientConfig": "clientConfig", "conversionReviewVersions": "conversionReviewVersions"} {
		if conversion[from] != nil && webhook[to] == nil {
			webhook[to] = conversion[from]
			delete(conversion, from)
		}
	}
	if len(list(webhook["conversionReviewVersions"])) == 0 {
		webhook["conversionReviewVersions"] = []any{"v1beta1"} // v1beta1's default
	}
}

func (r *repairer) addMissingSchemas(spec object) {
	if child(spec, "validation")["openAPIV3Schema"] != nil {
		return
	}
	key := "schema"
	holders := objects(spec["versions"])
	if r.isV1beta1() && len(r.schemas()) == 0 {
		key, holders = "validation", []object{spec}
	}
	for _, holder := range holders {
		if child(holder, key)["openAPIV3Schema"] == nil {
			r.note(diag.Same, in(holder), key, "added a schema that accepts and keeps everything, since one is required")
			root := object{"type": "object"}
			ensure(holder, key)["openAPIV3Schema"] = root
			r.setMarked(root, schema.PreserveUnknown)
		}
	}
}

func (r *repairer) turnOnPruning(spec object) {
	if (r.legacy || r.open) && spec["preserveUnknownFields"] != false {
		r.note(diag.Same, in(spec), "preserveUnknownFields", "wrote preserveUnknownFields: false, because a cluster that has the old CRD keeps true otherwise")
		spec["preserveUnknownFields"] = false
	}
}

func (r *repairer) toV1beta1(spec object) {
	r.note(diag.Same, in(r.crd), "apiVersion", "changed apiVersion to %s and took its layout, since Kubernetes 1.15 has no v1", v1beta1)
	r.crd["apiVersion"] = v1beta1
	spec["preserveUnknownFields"] = false
	for _, column := range columnsOf(spec) {
		rename(column, "jsonPath", "JSONPath")
	}
	if conversion := child(spec, "conversion"); child(conversion, "webhook") != nil {
		for key, value := range child(conversion, "webhook") {
			conversion[key] = value
		}
		delete(conversion, "webhook")
		rename(conversion, "clientConfig", "webhookClientConfig")
	}
}

// shareEqualParts moves to spec what all versions have alike, as v1beta1 demands.
func (r *repairer) shareEqualParts(spec object) {
	versions := objects(spec["versions"])
	for _, keys := range sharedKeys {
		differs := func(v object) bool { return !reflect.DeepEqual(v[keys.inVersion], versions[0][keys.inVersion]) }
		allAlike := len(versions) > 0 && versions[0][keys.inVersion] != nil && !slices.ContainsFunc(versions, differs)
		if !allAlike || spec[keys.inSpec] != nil {
			continue
		}
		r.note(diag.Same, in(versions[0]), keys.inVersion, "moved %s to spec.%s, since v1beta1 refuses one that is equal in all versions", keys.inVersion, keys.inSpec)
		spec[keys.inSpec] = versions[0][keys.inVersion]
		for _, version := range versions {
			delete(version, keys.inVersion)
		}
	}
}
