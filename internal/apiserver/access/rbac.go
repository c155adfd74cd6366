package access

import (
	"context"

	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/client-go/informers"
	"k8s.io/kubernetes/plugin/pkg/auth/authorizer/rbac"

	"github.com/crdsmith/crdsmith/internal/apiserver/background"
)

// RBAC is Kubernetes' authorizer. It reads the roles when the first user comes who is not privileged.
type RBAC struct {
	authorizer.AuthorizerFunc
	start    func() error
	upstream *rbac.RBACAuthorizer
}

// NewRBAC takes a function that creates the roles that every cluster has.
func NewRBAC(tasks *background.Tasks, factory informers.SharedInformerFactory, seed func() error) *RBAC {
	r := &RBAC{}
	r.AuthorizerFunc = r.authorize
	r.start = background.Once(func() error {
		if err := seed(); err != nil {
			return err
		}
		kinds := factory.Rbac().V1()
		r.upstream = rbac.New(
			&rbac.RoleGetter{Lister: kinds.Roles().Lister()}, &rbac.RoleBindingLister{Lister: kinds.RoleBindings().Lister()},
			&rbac.ClusterRoleGetter{Lister: kinds.ClusterRoles().Lister()}, &rbac.ClusterRoleBindingLister{Lister: kinds.ClusterRoleBindings().Lister()})
		return tasks.Sync(factory)
	})
	return r
}

func (r *RBAC) authorize(ctx context.Context, request authorizer.Attributes) (authorizer.Decision, string, error) {
	if isPrivileged(request.GetUser()) || !request.IsResourceRequest() && isHealthRoute(request.GetPath()) {
		return authorizer.DecisionAllow, "", nil
	}
	if err := r.start(); err != nil {
		return authorizer.DecisionNoOpinion, "", err
	}
	return r.upstream.Authorize(ctx, request)
}

// RulesFor answers "kubectl auth can-i --list".
func (r *RBAC) RulesFor(ctx context.Context, info user.Info, namespace string) ([]authorizer.ResourceRuleInfo, []authorizer.NonResourceRuleInfo, bool, error) {
	if err := r.start(); err != nil {
		return nil, nil, true, err
	}
	return r.upstream.RulesFor(ctx, info, namespace)
}
