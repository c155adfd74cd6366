package registry

import (
	"context"
	"encoding/json"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kubernetes/pkg/api/persistentvolumeclaim"
	"k8s.io/kubernetes/pkg/apis/core"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/admission"
	"github.com/crdsmith/crdsmith/internal/kube/gates"
	"github.com/crdsmith/crdsmith/internal/kube/servererr"
	"github.com/crdsmith/crdsmith/internal/kube/write"
)

var (
	uidPath             = diag.Keys("metadata", "uid")
	resourceVersionPath = diag.Keys("metadata", "resourceVersion")
	lastAppliedPath     = diag.Keys("metadata", "annotations", corev1.LastAppliedConfigAnnotation)
)

// A merge gives the object that the server validates, when a manifest is sent over a live one.
type merge func(live runtime.Object) (runtime.Object, error)

// tryUpdate returns nil if no old object can be in the cluster.
func (w *writer) tryUpdate(ctx context.Context, view *gates.View) *attempt {
	if w.old == nil || strategies()[w.kind.GroupKind().String()] == nil {
		return nil
	}
	isStored := uidPath.Text(w.old.Object) != "" || resourceVersionPath.Text(w.old.Object) != ""
	live := w.live(ctx, view, isStored)
	if live == nil {
		return nil
	}
	// A claim that is in use is bound, and only such a one can grow. What it refuses, a pending one refuses too.
	if claim, isClaim := live.DeepCopyObject().(*core.PersistentVolumeClaim); isClaim && !isStored {
		claim.Status.Phase, claim.Status.Capacity = core.ClaimBound, claim.Spec.Resources.Requests.DeepCopy()
		if a := w.applyOver(ctx, view, claim, isStored); a != nil && !a.isRefused() {
			return a
		}
	}
	return w.applyOver(ctx, view, live, isStored)
}

func (w *writer) applyOver(ctx context.Context, view *gates.View, live runtime.Object, isStored bool) *attempt {
	with := func(merge merge) *attempt {
		object, err := merge(live.DeepCopyObject())
		if err != nil {
			return nil
		}
		a := &attempt{writer: w, gates: view}
		a.write(ctx, object, live.DeepCopyObject())
		return a
	}
	manager := applyManagerOf(live)
	serverSide := func(live runtime.Object) (runtime.Object, error) {
		return w.applyServerSide(live, w.sent.Object, manager)
	}
	clientSide := func(live runtime.Object) (runtime.Object, error) { return w.applyClientSide(live, isStored) }
	replace := func(runtime.Object) (runtime.Object, error) { return w.decode(w.sent.Object) }
	if manager != "" && w.Apply != write.ClientSide {
		if a := with(serverSide); a != nil {
			return w.orClientSide(a, func() *attempt { return with(clientSide) })
		}
	}
	a := with(clientSide)
	// Without the last manifest, a field that is gone may or may not have come from it.
	isInDoubt := isStored && lastAppliedPath.Text(w.old.Object) == ""
	if a == nil || isInDoubt && a.isRefused() {
		if replaced := with(replace); a == nil || replaced != nil && !replaced.isRefused() {
			return replaced
		}
	}
	return a
}

const ownManager = "crdsmith"

// applyManagerOf names the first manager that has applied the object server-side, or returns "".
func applyManagerOf(live runtime.Object) string {
	for _, entry := range metaOf(live).ManagedFields {
		if entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == "" {
			return entry.Manager
		}
	}
	return ""
}

// orClientSide makes a warning of a refusal that comes only of a default which server-side apply keeps, unless that form was asked for.
func (w *writer) orClientSide(serverSide *attempt, try func() *attempt) *attempt {
	if w.Apply != "" || len(serverSide.errs) != 1 {
		return serverSide
	}
	err := serverSide.errs[0]
	path := diag.Resolve(w.sent.Object, err.Field, nil)
	if err.Type != field.ErrorTypeForbidden || path.Exists(w.sent.Object) || path.Exists(w.old.Object) {
		return serverSide
	}
	a := try()
	if a == nil || a.isRefused() {
		return serverSide
	}
	finding := diag.Warningf(diag.ApplyDefault, path, "server-side apply keeps the default of %s and then refuses it: it %s", path, servererr.Predicate(err))
	finding.Server = err.ErrorBody()
	a.findings = append(a.findings, finding.WithRepair("apply this change client-side, or first apply a manifest that sets %s", path.Last()))
	return a
}

// live returns the old object as the cluster holds it, or nil if the server would not have taken it.
func (w *writer) live(ctx context.Context, view *gates.View, isStored bool) runtime.Object {
	first := *w
	first.sent, first.codec, first.Doc = w.old, codec{w.old.Kind.GroupVersionKind}, w.old.Doc
	a := &attempt{writer: &first, gates: view}
	live := a.receive(w.old, !isStored && w.Apply != write.ClientSide)
	if live != nil && !isStored {
		w.foreseeAllocations(live)
		live = a.write(ctx, live, nil)
	}
	if live == nil {
		return nil
	}
	managers := metaOf(live).ManagedFields
	write.PrepareStored(metaOf(live), w.sent.Kind.Namespaced)
	metaOf(live).ManagedFields = managers
	if claim, isClaim := live.(*core.PersistentVolumeClaim); isClaim {
		persistentvolumeclaim.NormalizeDataSources(&claim.Spec)
	}
	// Reading from storage fills in the defaults once more.
	encoded, err := w.encode(live)
	if err == nil {
		live, err = w.decode(encoded)
	}
	if err != nil {
		return nil
	}
	return live
}

// manifest returns an object without the metadata that only a server writes.
func manifest(object map[string]any) map[string]any {
	object = maps.Clone(object)
	if meta, isMap := object["metadata"].(map[string]any); isMap {
		meta = maps.Clone(meta)
		for _, key := range []string{"managedFields", "resourceVersion", "uid", "creationTimestamp", "generation"} {
			delete(meta, key)
		}
		object["metadata"] = meta
	}
	return object
}

// applyServerSide creates the object if live is nil.
func (c codec) applyServerSide(live runtime.Object, object map[string]any, name string) (runtime.Object, error) {
	scheme := c.scheme()
	manager, err := managedfields.NewDefaultFieldManager(admission.TypeConverter(c.kind), runtime.UnsafeObjectConvertor(scheme), scheme, scheme, c.kind, c.internalVersion(), "", nil)
	if err == nil && live == nil {
		live, err = scheme.New(c.kind)
	}
	if err != nil {
		return nil, err
	}
	const force = true
	return manager.Apply(live, &unstructured.Unstructured{Object: runtime.DeepCopyJSON(manifest(object))}, name, force)
}

// applyClientSide makes the patch that kubectl would, and applies it as the server would.
func (w *writer) applyClientSide(live runtime.Object, isStored bool) (runtime.Object, error) {
	current, err := w.encode(live)
	if err != nil {
		return nil, err
	}
	// JSON values always encode.
	original, _ := json.Marshal(manifest(w.old.Object))
	modified, _ := json.Marshal(manifest(w.sent.Object))
	currentText, _ := json.Marshal(current)
	if isStored {
		original = []byte(lastAppliedPath.Text(w.old.Object))
	}
	versioned, err := w.scheme().New(w.kind)
	if err != nil {
		return nil, err
	}
	strategy, err := strategicpatch.NewPatchMetaFromStruct(versioned)
	if err != nil {
		return nil, err
	}
	const overwrite = true
	patch, err := strategicpatch.CreateThreeWayMergePatch(original, modified, currentText, strategy, overwrite)
	if err != nil {
		return nil, err
	}
	patched, err := strategicpatch.StrategicMergePatchUsingLookupPatchMeta(currentText, patch, strategy)
	if err != nil {
		return nil, err
	}
	return w.decodeText(patched)
}
