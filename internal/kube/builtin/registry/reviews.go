package registry

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	"k8s.io/kubernetes/pkg/apis/authentication"
	"k8s.io/kubernetes/pkg/apis/authorization"
	authorizationvalidation "k8s.io/kubernetes/pkg/apis/authorization/validation"
	"k8s.io/kubernetes/pkg/apis/core"
	corevalidation "k8s.io/kubernetes/pkg/apis/core/validation"
)

// reviews validates the kinds that are requests to the server, and are not stored.
var reviews = map[string]func(context.Context, runtime.Object) field.ErrorList{
	"Binding": func(_ context.Context, object runtime.Object) field.ErrorList {
		return corevalidation.ValidatePodBinding(object.(*core.Binding))
	},
	"LocalSubjectAccessReview.authorization.k8s.io": func(ctx context.Context, object runtime.Object) field.ErrorList {
		return authorizationvalidation.ValidateLocalSubjectAccessReviewCreate(ctx, legacyscheme.Scheme, object.(*authorization.LocalSubjectAccessReview))
	},
	"SelfSubjectAccessReview.authorization.k8s.io": func(ctx context.Context, object runtime.Object) field.ErrorList {
		return authorizationvalidation.ValidateSelfSubjectAccessReviewCreate(ctx, legacyscheme.Scheme, object.(*authorization.SelfSubjectAccessReview))
	},
	"SubjectAccessReview.authorization.k8s.io": func(ctx context.Context, object runtime.Object) field.ErrorList {
		return authorizationvalidation.ValidateSubjectAccessReviewCreate(ctx, legacyscheme.Scheme, object.(*authorization.SubjectAccessReview))
	},
	"SelfSubjectRulesReview.authorization.k8s.io": func(_ context.Context, object runtime.Object) field.ErrorList {
		return require("namespace", object.(*authorization.SelfSubjectRulesReview).Spec.Namespace)
	},
	"TokenReview.authentication.k8s.io": func(_ context.Context, object runtime.Object) field.ErrorList {
		return require("token", object.(*authentication.TokenReview).Spec.Token)
	},
	"SelfSubjectReview.authentication.k8s.io": func(context.Context, runtime.Object) field.ErrorList { return nil },
}

func require(name, value string) field.ErrorList {
	if value == "" {
		return field.ErrorList{field.Required(field.NewPath("spec", name), "")}
	}
	return nil
}
