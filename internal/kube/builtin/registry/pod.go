package registry

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kubernetes/pkg/apis/core"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// completePod adds what the default admission plugins do where no object of the cluster is involved. It leaves other kinds alone.
func completePod(object, old runtime.Object) {
	pod, isPod := object.(*core.Pod)
	if !isPod {
		return
	}
	for _, key := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
		tolerates := func(t core.Toleration) bool {
			return (t.Key == key || t.Key == "") && (t.Effect == core.TaintEffectNoExecute || t.Effect == "")
		}
		if !slices.ContainsFunc(pod.Spec.Tolerations, tolerates) {
			const seconds = 300
			pod.Spec.Tolerations = append(pod.Spec.Tolerations, core.Toleration{Key: key, Operator: core.TolerationOpExists, Effect: core.TaintEffectNoExecute, TolerationSeconds: new(int64(seconds))})
		}
	}
	priority, preemption := new(int32(0)), new(core.PreemptLowerPriority)
	if old, isUpdate := old.(*core.Pod); isUpdate {
		priority, preemption = old.Spec.Priority, old.Spec.PreemptionPolicy
	}
	pod.Spec.Priority, pod.Spec.PreemptionPolicy = cmp.Or(pod.Spec.Priority, priority), cmp.Or(pod.Spec.PreemptionPolicy, preemption)
}

// withServiceAccount shows policies the account that a Pod without one runs as.
func (w *writer) withServiceAccount(object map[string]any) map[string]any {
	spec, _ := object["spec"].(map[string]any)
	if w.kind.Kind != "Pod" || spec == nil || spec["serviceAccountName"] != nil {
		return object
	}
	spec = maps.Clone(spec)
	spec["serviceAccountName"], spec["serviceAccount"] = "default", "default"
	object = maps.Clone(object)
	object["spec"] = spec
	return object
}

// madeUp returns the paths at which the user wrote nothing, and a cluster may choose another value than crdsmith has.
func (w *writer) madeUp(object map[string]any) (paths []diag.Path) {
	switch spec := diag.Keys("spec"); {
	case w.kind.Kind == "Service":
		paths = allocated(object)
	case w.kind.Kind == "Pod" && spec.Key("priorityClassName").Text(object) != "":
		paths = []diag.Path{spec.Key("priority"), spec.Key("preemptionPolicy")}
	}
	isHeadless := diag.Keys("spec", "clusterIP").Text(object) == "None"
	return slices.DeleteFunc(paths, func(path diag.Path) bool {
		written, _ := path.In(w.sent.Object)
		return !isZero(written) || isHeadless && path.Last() == "clusterIPs"
	})
}
