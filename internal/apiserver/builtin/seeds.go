package builtin

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	flowcontrol "k8s.io/apiserver/pkg/apis/flowcontrol/bootstrap"
	genericserver "k8s.io/apiserver/pkg/server"
	"k8s.io/component-helpers/auth/rbac/validation"
	schedulingv1 "k8s.io/kubernetes/pkg/apis/scheduling/v1"
	"k8s.io/kubernetes/pkg/controller/clusterroleaggregation"
	"k8s.io/kubernetes/plugin/pkg/auth/authorizer/rbac/bootstrappolicy"
	netutils "k8s.io/utils/net"

	"github.com/crdsmith/crdsmith/internal/apiserver/background"
)

// ClusterRoles is seeded together with all that RBAC needs.
var ClusterRoles = schema.GroupResource{Group: "rbac.authorization.k8s.io", Resource: "clusterroles"}

// defineSeeds says what to create before a resource is first used. Upstream's hooks
// do so at the start, and most of them sleep for a second first.
func (k *Kinds) defineSeeds() {
	k.seeds = map[string]func() error{}
	define := func(seed func(context.Context) error, group string, resources ...string) {
		once := background.Once(func() error { return seed(k.Tasks.Context()) })
		for _, resource := range resources {
			k.seeds[schema.GroupResource{Group: group, Resource: resource}.String()] = once
		}
	}
	define(k.seedNamespaces, "", "namespaces")
	k.startAllocation = background.Once(func() error { return k.allocate(k.Tasks.Context()) })
	define(k.seedServices, "", "services", "servicecidrs.networking.k8s.io", "ipaddresses.networking.k8s.io")
	define(k.seedRoles, ClusterRoles.Group, ClusterRoles.Resource, "clusterrolebindings", "roles", "rolebindings")
	define(k.seedPriorities, "scheduling.k8s.io", "priorityclasses")
	define(k.seedFlowControl, "flowcontrol.apiserver.k8s.io", "flowschemas", "prioritylevelconfigurations")
}

// Seed makes sure that the objects exist which every cluster has of a resource.
func (k *Kinds) Seed(resource schema.GroupResource) error {
	if seed := k.seeds[resource.String()]; seed != nil && k.Has(resource) {
		return seed()
	}
	return nil
}

// createAll leaves an object alone that exists, or whose API is turned off.
func createAll[T any](ctx context.Context, create func(context.Context, *T, metav1.CreateOptions) (*T, error), objects ...*T) error {
	for _, object := range objects {
		if _, err := create(ctx, object, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}

func pointers[T any](objects []T) (all []*T) {
	for i := range objects {
		all = append(all, &objects[i])
	}
	return all
}

func (k *Kinds) seedNamespaces(ctx context.Context) error {
	var namespaces []*corev1.Namespace
	for _, name := range []string{metav1.NamespaceDefault, metav1.NamespaceSystem, metav1.NamespacePublic, corev1.NamespaceNodeLease} {
		namespaces = append(namespaces, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
	return createAll(ctx, k.Client.CoreV1().Namespaces().Create, namespaces...)
}

// ownService names the server's Service, and the default range of addresses.
const ownService = "kubernetes"

// allocate starts the controllers that keep track of addresses and node ports.
func (k *Kinds) allocate(ctx context.Context) error {
	cidr := &networkingv1.ServiceCIDR{ObjectMeta: metav1.ObjectMeta{Name: ownService}, Spec: networkingv1.ServiceCIDRSpec{CIDRs: []string{serviceRange.String()}}}
	if err := errors.Join(createAll(ctx, k.Client.NetworkingV1().ServiceCIDRs().Create, cidr), k.Tasks.Sync(k.Informers)); err != nil {
		return err
	}
	return k.repairServices(genericserver.PostStartHookContext{Context: ctx, LoopbackClientConfig: k.Loopback})
}

// PrepareToStop must be called while the server still answers. Those controllers
// have goroutines from the start, which end only if they have run once.
func (k *Kinds) PrepareToStop() {
	if k.Has(core("services")) && k.Has(networkingv1.Resource("servicecidrs")) {
		_ = k.startAllocation() // then the goroutines stay
	}
}

// seedServices gives the first address to the server's own Service.
func (k *Kinds) seedServices(context.Context) error {
	if err := k.startAllocation(); err != nil {
		return err
	}
	first, err := netutils.GetIndexedIP(&serviceRange, 1)
	if err != nil {
		return err
	}
	service := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: ownService, Labels: map[string]string{"component": "apiserver", "provider": "kubernetes"}},
		Spec:       corev1.ServiceSpec{ClusterIP: first.String(), Ports: []corev1.ServicePort{{Name: "https", Port: 443, TargetPort: intstr.FromInt32(443)}}},
	}
	// The allocator learns of the range a little later than its informer.
	services := k.Client.CoreV1().Services(metav1.NamespaceDefault)
	return k.Tasks.Poll(func(ctx context.Context) (bool, error) {
		_, err := services.Get(ctx, ownService, metav1.GetOptions{})
		if err == nil { // of an earlier run, so another shows when the allocator is ready
			probe := &corev1.Service{ObjectMeta: metav1.ObjectMeta{GenerateName: "probe-"}, Spec: corev1.ServiceSpec{Ports: service.Spec.Ports}}
			_, err = services.Create(ctx, probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
			return err == nil, nil
		}
		return createAll(ctx, services.Create, service) == nil, nil
	})
}

// seedRoles also starts the controller that fills the roles admin, edit and view.
func (k *Kinds) seedRoles(ctx context.Context) error {
	client := k.Client.RbacV1()
	errs := []error{
		createAll(ctx, client.ClusterRoles().Create, pointers(slices.Concat(bootstrappolicy.ClusterRoles(), bootstrappolicy.ControllerRoles()))...),
		createAll(ctx, client.ClusterRoleBindings().Create, pointers(slices.Concat(bootstrappolicy.ClusterRoleBindings(), bootstrappolicy.ControllerRoleBindings()))...),
	}
	for namespace, roles := range bootstrappolicy.NamespaceRoles() {
		errs = append(errs, createAll(ctx, client.Roles(namespace).Create, pointers(roles)...))
	}
	for namespace, bindings := range bootstrappolicy.NamespaceRoleBindings() {
		errs = append(errs, createAll(ctx, client.RoleBindings(namespace).Create, pointers(bindings)...))
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	roles := k.Informers.Rbac().V1().ClusterRoles()
	aggregation := clusterroleaggregation.NewClusterRoleAggregation(roles, client)
	if err := k.Tasks.Sync(k.Informers); err != nil {
		return err
	}
	k.Tasks.Go(func(ctx context.Context) { aggregation.Run(ctx, 1) })
	// admin takes its rules from edit, and that from view.
	return k.Tasks.Poll(func(context.Context) (bool, error) {
		admin, adminErr := roles.Lister().Get("admin")
		view, viewErr := roles.Lister().Get("view")
		if adminErr != nil || viewErr != nil || admin.AggregationRule == nil || view.AggregationRule == nil {
			return true, nil // a user has replaced them
		}
		isCovered, _ := validation.Covers(admin.Rules, view.Rules)
		return isCovered && len(view.Rules) > 0, nil
	})
}

func (k *Kinds) seedPriorities(ctx context.Context) error {
	return createAll(ctx, k.Client.SchedulingV1().PriorityClasses().Create, schedulingv1.SystemPriorityClasses()...)
}

func (k *Kinds) seedFlowControl(ctx context.Context) error {
	client := k.Client.FlowcontrolV1()
	return errors.Join(
		createAll(ctx, client.PriorityLevelConfigurations().Create, slices.Concat(flowcontrol.MandatoryPriorityLevelConfigurations, flowcontrol.SuggestedPriorityLevelConfigurations)...),
		createAll(ctx, client.FlowSchemas().Create, slices.Concat(flowcontrol.MandatoryFlowSchemas, flowcontrol.SuggestedFlowSchemas)...),
	)
}
