package registry

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/endpoints/deprecation"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/apiserver/pkg/warning"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/builtin"
	"github.com/crdsmith/crdsmith/internal/kube/gates"
	"github.com/crdsmith/crdsmith/internal/kube/servererr"
	"github.com/crdsmith/crdsmith/internal/kube/write"
)

// An attempt is one write, with one set of gates.
type attempt struct {
	*writer
	gates *gates.View

	errs       field.ErrorList
	formerErrs field.ErrorList // that only an older release has
	warnings   []string
	findings   []diag.Finding // of admission, and of what names no field
	// validated is nil if the request failed before that step. It has the request's version.
	validated runtime.Object
	// encoded is that object, once it is needed, and before the one that it updates, as JSON values.
	encoded, before map[string]any
	// unmutated and mutated are the object before and after the policies, if they changed it.
	unmutated, mutated map[string]any
}

// AddWarning implements warning.Recorder.
func (a *attempt) AddWarning(_, text string) {
	if !slices.Contains(a.warnings, text) {
		a.warnings = append(a.warnings, text)
	}
}

func (a *attempt) isRefused() bool { return len(a.errs) > 0 || diag.FirstError(a.findings) != nil }

func (w *writer) try(ctx context.Context, view *gates.View) (a *attempt) {
	view.Run(func() {
		a = w.tryUpdate(ctx, view)
		if a != nil {
			return
		}
		a = &attempt{writer: w, gates: view}
		if object := a.receive(w.sent, w.Apply == write.ServerSide); object != nil {
			a.write(ctx, object, nil)
		}
	})
	return a
}

// receive returns the internal form of a new object, or nil if the request fails.
func (a *attempt) receive(sent *builtin.Decoded, isApplied bool) runtime.Object {
	c := codec{sent.Kind.GroupVersionKind}
	if isApplied {
		// If this fails, the check of lists says why.
		if object, err := c.applyServerSide(nil, sent.Object, ownManager); err == nil {
			return object
		}
	}
	object, err := c.decode(sent.Object)
	if err != nil {
		a.fail(err)
	}
	return object
}

// fail takes an error that ends the request.
func (a *attempt) fail(err error) {
	if status, isStatus := errors.AsType[*apierrors.StatusError](err); isStatus && apierrors.IsInvalid(err) {
		a.errs = append(a.errs, servererr.Causes(status.ErrStatus)...)
		return
	}
	finding := diag.Errorf(diag.InvalidValue, nil, "the server cannot take this object: %v", err).At(diag.AtDocument)
	finding.Server = err.Error()
	a.findings = append(a.findings, finding)
}

func metaOf(object runtime.Object) *metav1.ObjectMeta {
	return object.(metav1.ObjectMetaAccessor).GetObjectMeta().(*metav1.ObjectMeta)
}

// write returns the object as it is stored, or nil if it is refused. old is nil in a create.
func (a *attempt) write(ctx context.Context, object, old runtime.Object) runtime.Object {
	k := a.sent.Kind
	namespace := write.Namespace(metaOf(object).Namespace, k.Namespaced)
	metaOf(object).Namespace = namespace
	if old != nil {
		a.before = a.mustEncode(old)
	}
	completePod(object, old)
	object = a.mutate(ctx, object)
	if object == nil {
		return nil
	}
	ctx = request.WithNamespace(warning.WithWarningRecorder(ctx, a), namespace)
	ctx = request.WithUser(ctx, &user.DefaultInfo{Name: "admin", Groups: []string{user.SystemPrivilegedGroup}})
	ctx = request.WithRequestInfo(ctx, &request.RequestInfo{IsResourceRequest: true, APIGroup: k.Group, APIVersion: k.Version, Resource: k.Resource, Namespace: namespace})
	strategy := strategies()[k.GroupKind().String()]
	a.dropByFormerGates(object)
	a.formerErrs = a.formerChecks(object)
	switch {
	case strategy == nil:
		a.errs = reviews[k.GroupKind().String()](ctx, object)
	case old == nil:
		a.create(ctx, strategy, object)
	default:
		a.update(ctx, strategy, object, old)
	}
	a.validated = must(a.scheme().ConvertToVersion(object, a.kind.GroupVersion()))
	if a.isRefused() {
		return nil
	}
	a.warnOfDeprecation()
	return object
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(fmt.Errorf("a decoded object cannot be encoded: %w", err))
	}
	return value
}

func (a *attempt) mustEncode(object runtime.Object) map[string]any { return must(a.encode(object)) }

// result returns the validated object as a JSON value, or nil.
func (a *attempt) result() map[string]any {
	if a.encoded == nil && a.validated != nil {
		a.encoded = must(runtime.DefaultUnstructuredConverter.ToUnstructured(a.validated))
	}
	return a.encoded
}

func (a *attempt) mutate(ctx context.Context, object runtime.Object) runtime.Object {
	if a.Admission == nil {
		return object
	}
	subject := a.subject(a.mustEncode(object), a.before)
	changed, findings := a.Admission.Mutate(ctx, a.behavior, subject)
	a.findings = append(a.findings, findings...)
	if changed == nil {
		return object
	}
	a.unmutated, a.mutated = subject.Object, changed
	object, err := a.decode(changed)
	if err != nil {
		a.fail(err)
	}
	return object
}

// create and update have the steps of rest.BeforeCreate and rest.BeforeUpdate, which return their errors only as text.
func (a *attempt) create(ctx context.Context, strategy rest.RESTCreateStrategy, object runtime.Object) {
	meta := metaOf(object)
	managers, generation := meta.ManagedFields, meta.Generation
	write.PrepareCreate(meta, a.sent.Kind.Namespaced)
	meta.Generation = generation
	if !managedFieldsPath.Exists(a.sent.Object) {
		meta.ManagedFields = managers // those of server-side apply, which a later update needs
	}
	if err := a.completeService(ctx, object, nil); err != nil {
		a.fail(err)
		return
	}
	strategy.PrepareForCreate(ctx, object)
	a.errs = a.onRelease(rest.ValidateCreate(ctx, object, strategy))
	if len(a.errs) == 0 {
		for _, text := range strategy.WarningsOnCreate(ctx, object) {
			a.AddWarning("", text)
		}
		strategy.Canonicalize(object)
	}
}

var managedFieldsPath = diag.Keys("metadata", "managedFields")

func (a *attempt) update(ctx context.Context, strategy rest.RESTCreateUpdateStrategy, object, old runtime.Object) {
	write.PrepareUpdate(metaOf(object), metaOf(old), a.sent.Kind.Namespaced)
	if err := a.completeService(ctx, object, old); err != nil {
		a.fail(err)
		return
	}
	strategy.PrepareForUpdate(ctx, object, old)
	a.errs = a.onRelease(append(rest.ValidateUpdate(ctx, object, old, strategy), a.formerUpdateChecks(ctx, strategy, object)...))
	if len(a.errs) == 0 {
		for _, text := range strategy.WarningsOnUpdate(ctx, object, old) {
			a.AddWarning("", text)
		}
		strategy.Canonicalize(object)
	}
}

func (a *attempt) warnOfDeprecation() {
	versioned, err := a.scheme().New(a.kind)
	if err == nil && deprecation.IsDeprecated(versioned, 1, a.behavior.Minor()) {
		versioned.GetObjectKind().SetGroupVersionKind(a.kind)
		a.AddWarning("", deprecation.WarningMessage(versioned))
	}
}
