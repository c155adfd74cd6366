package registry

import (
	"context"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/registry/rest"

	"github.com/crdsmith/crdsmith/internal/kube/gates"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/servererr"
)

// OnRelease makes a running server's strategy for a kind answer as an earlier release does.
// Upstream's emulation turns gates and APIs back, but not the checks and messages that changed without one.
func OnRelease(r release.Release, settings gates.Settings, kind string, strategy rest.RESTCreateUpdateStrategy) rest.RESTCreateUpdateStrategy {
	return earlier{strategy, r, settings, kind}
}

type earlier struct {
	rest.RESTCreateUpdateStrategy
	release  release.Release
	settings gates.Settings
	kind     string
}

func (e earlier) run(work func(*release.Behavior)) {
	b := e.release.Behavior()
	gatesFor(b, e.kind, e.settings.On(b)).Run(func() { work(b) })
}

func (e earlier) PrepareForCreate(ctx context.Context, object runtime.Object) {
	e.run(func(*release.Behavior) { e.RESTCreateUpdateStrategy.PrepareForCreate(ctx, object) })
}

func (e earlier) PrepareForUpdate(ctx context.Context, object, old runtime.Object) {
	e.run(func(*release.Behavior) { e.RESTCreateUpdateStrategy.PrepareForUpdate(ctx, object, old) })
}

func (e earlier) Validate(ctx context.Context, object runtime.Object) (errs field.ErrorList) {
	e.run(func(b *release.Behavior) {
		errs = e.respell(b, rest.ValidateCreate(ctx, object, e.RESTCreateUpdateStrategy))
	})
	return errs
}

func (e earlier) ValidateUpdate(ctx context.Context, object, old runtime.Object) (errs field.ErrorList) {
	specOf := func(object runtime.Object) any { return reflect.ValueOf(object).Elem().FieldByName("Spec").Interface() }
	isChanged := func() bool { return !reflect.DeepEqual(specOf(object), specOf(old)) }
	e.run(func(b *release.Behavior) {
		errs = OwnUpdateErrors(ctx, object, old, e.RESTCreateUpdateStrategy)
		errs = e.respell(b, append(errs, repeatedInUpdate(ctx, b, e.kind, e.RESTCreateUpdateStrategy, object, isChanged)...))
	})
	return errs
}

func (e earlier) respell(b *release.Behavior, errs field.ErrorList) (respelt field.ErrorList) {
	for _, err := range errs {
		if since, isLater := servererr.CheckedSince(e.kind, err); !isLater || b.Has(since) {
			respelt = append(respelt, servererr.BuiltInOn(b, e.kind, err))
		}
	}
	return respelt
}

// OwnUpdateErrors is for a strategy that wraps another. It returns the errors of that one, with
// those of its declarative validation, and without those on metadata that the store adds itself.
func OwnUpdateErrors(ctx context.Context, object, old runtime.Object, strategy rest.RESTUpdateStrategy) field.ErrorList {
	errs := rest.ValidateUpdate(ctx, object, old, strategy)
	if len(errs) == 0 {
		return nil
	}
	for _, common := range rest.ValidateUpdate(ctx, object, old, unchecked{strategy}) {
		if i := slices.IndexFunc(errs, func(err *field.Error) bool { return err.Error() == common.Error() }); i >= 0 {
			errs = slices.Delete(errs, i, i+1)
		}
	}
	return errs
}

type unchecked struct{ rest.RESTUpdateStrategy }

func (unchecked) ValidateUpdate(context.Context, runtime.Object, runtime.Object) field.ErrorList {
	return nil
}
