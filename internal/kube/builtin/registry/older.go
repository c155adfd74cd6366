package registry

import (
	"context"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/kubernetes/pkg/api/pod"
	"k8s.io/kubernetes/pkg/apis/apps"
	"k8s.io/kubernetes/pkg/apis/batch"
	"k8s.io/kubernetes/pkg/apis/core"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/gates"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/servererr"
)

// onRelease takes the linked release's errors, and returns those of the chosen one.
func (a *attempt) onRelease(errs field.ErrorList) field.ErrorList {
	errs = slices.DeleteFunc(errs, func(err *field.Error) bool {
		since, isLater := servererr.CheckedSince(a.kind.Kind, err)
		return isLater && !a.behavior.Has(since) || a.mayComeOfFormerField(err)
	})
	return append(errs, a.formerErrs...)
}

// formerChecks are those that upstream has since deleted. They come before any field is dropped.
func (a *attempt) formerChecks(object runtime.Object) (errs field.ErrorList) {
	if spec, path := podSpecOf(object); spec != nil && (a.kind.Kind != "StatefulSet" || a.behavior.Has(release.StatefulSetPods)) {
		errs = append(errs, a.formerPodChecks(spec, path)...)
	}
	if service, isService := object.(*core.Service); isService && service.Spec.Type == core.ServiceTypeLoadBalancer {
		const kubeletPort = 10250
		for i, port := range service.Spec.Ports {
			if port.Port == kubeletPort && !a.behavior.Has(release.KubeletPortExposed) {
				errs = append(errs, field.Invalid(field.NewPath("spec", "ports").Index(i), port.Port, "may not expose port 10250 externally since it is used by kubelet"))
			}
		}
	}
	return errs
}

// formerUpdateChecks are those of a create that an update used to repeat.
func (a *attempt) formerUpdateChecks(ctx context.Context, strategy rest.RESTCreateStrategy, object runtime.Object) field.ErrorList {
	return repeatedInUpdate(ctx, a.behavior, a.kind.Kind, strategy, object, func() bool { return !reflect.DeepEqual(a.sent.Object["spec"], a.old.Object["spec"]) })
}

func repeatedInUpdate(ctx context.Context, b *release.Behavior, kind string, strategy rest.RESTCreateStrategy, object runtime.Object, isSpecChanged func() bool) field.ErrorList {
	if kind == "ResourceClaim" && !b.Has(release.WordsOf135) && isSpecChanged() {
		return strategy.Validate(ctx, object)
	}
	if kind != "Job" || b.Has(release.JobUpdatesCheckLess) {
		return nil
	}
	return slices.DeleteFunc(strategy.Validate(ctx, object), func(err *field.Error) bool { return !strings.HasPrefix(err.Field, "spec.template.metadata.labels[") })
}

// gatesFor returns the gates with which the linked code treats the kind as the release does.
func gatesFor(b *release.Behavior, kind string, view *gates.View) *gates.View {
	if strings.HasPrefix(kind, "ResourceClaim") && !b.Has(release.ClaimTaints) {
		return view.With(true, "DRADeviceTaints")
	}
	return view
}

// mayComeOfFormerField picks an error at a parent of a field that the linked type lacks.
func (a *attempt) mayComeOfFormerField(err *field.Error) bool {
	return slices.ContainsFunc(a.sent.Former, func(path diag.Path) bool { return path.Parent().Dotted() == err.Field })
}

func podSpecOf(object runtime.Object) (*core.PodSpec, *field.Path) {
	inTemplate := field.NewPath("spec", "template", "spec")
	switch object := object.(type) {
	case *core.Pod:
		return &object.Spec, field.NewPath("spec")
	case *core.PodTemplate:
		return &object.Template.Spec, field.NewPath("template", "spec")
	case *apps.DaemonSet:
		return &object.Spec.Template.Spec, inTemplate
	case *apps.Deployment:
		return &object.Spec.Template.Spec, inTemplate
	case *apps.ReplicaSet:
		return &object.Spec.Template.Spec, inTemplate
	case *apps.StatefulSet:
		return &object.Spec.Template.Spec, inTemplate
	case *batch.Job:
		return &object.Spec.Template.Spec, inTemplate
	case *batch.CronJob:
		return &object.Spec.JobTemplate.Spec.Template.Spec, field.NewPath("spec", "jobTemplate", "spec", "template", "spec")
	}
	return nil, nil
}

func handlersOf(container *core.Container) map[string]*core.LifecycleHandler {
	if container.Lifecycle == nil {
		return nil
	}
	return map[string]*core.LifecycleHandler{"postStart": container.Lifecycle.PostStart, "preStop": container.Lifecycle.PreStop}
}

// dropByFormerGates clears the fields whose gates upstream has since removed.
func (a *attempt) dropByFormerGates(object runtime.Object) {
	if job, isJob := object.(*batch.Job); isJob && !a.gates.Enabled("JobSuccessPolicy") {
		job.Spec.SuccessPolicy = nil
	}
	if service, isService := object.(*core.Service); isService && !a.gates.Enabled("ServiceTrafficDistribution") {
		service.Spec.TrafficDistribution = nil
	}
	spec, _ := podSpecOf(object)
	if spec == nil {
		return
	}
	pod.VisitContainers(spec, pod.AllContainers, func(container *core.Container, _ pod.ContainerType) bool {
		if container.RestartPolicy != nil && !a.gates.Enabled("SidecarContainers") {
			container.RestartPolicy = nil
		}
		for _, handler := range handlersOf(container) {
			if handler != nil && handler.Sleep != nil && !a.gates.Enabled("PodLifecycleSleepAction") {
				dropSleep(container, handler)
			}
		}
		return true
	})
}

// dropSleep also removes what that leaves empty, as 1.29 does.
func dropSleep(container *core.Container, handler *core.LifecycleHandler) {
	handler.Sleep = nil
	if *handler != (core.LifecycleHandler{}) {
		return
	}
	if container.Lifecycle.PreStop == handler {
		container.Lifecycle.PreStop = nil
	} else {
		container.Lifecycle.PostStart = nil
	}
}

func (a *attempt) formerPodChecks(spec *core.PodSpec, path *field.Path) (errs field.ErrorList) {
	if spec.DNSConfig != nil && !a.gates.Enabled("RelaxedDNSSearchValidation") {
		for i, search := range spec.DNSConfig.Searches {
			name := strings.TrimSuffix(search, ".")
			if isRelaxed := search == "." || len(validation.IsDNS1123SubdomainWithUnderscore(name)) == 0; !isRelaxed {
				continue // it has its error
			}
			for _, message := range validation.IsDNS1123Subdomain(name) {
				errs = append(errs, field.Invalid(path.Child("dnsConfig", "searches").Index(i), name, message))
			}
		}
	}
	for i, container := range spec.InitContainers {
		if policy := container.RestartPolicy; policy != nil && *policy != core.ContainerRestartPolicyAlways && !a.behavior.Has(release.ContainerRestarts) {
			errs = append(errs, field.NotSupported(path.Child("initContainers").Index(i).Child("restartPolicy"), *policy, []string{"Always"}))
		}
	}
	for i := range spec.Containers {
		if spec.Containers[i].RestartPolicy != nil && !a.behavior.Has(release.ContainerRestarts) {
			errs = append(errs, field.Forbidden(path.Child("containers").Index(i).Child("restartPolicy"), "may not be set for non-init containers"))
		}
		for name, handler := range handlersOf(&spec.Containers[i]) {
			if handler != nil && handler.Sleep != nil && handler.Sleep.Seconds == 0 && !a.gates.Enabled("PodLifecycleSleepActionAllowZero") {
				errs = append(errs, field.Invalid(path.Child("containers").Index(i).Child("lifecycle", name, "sleep"), 0, "must be greater than 0"))
			}
		}
	}
	return errs
}
