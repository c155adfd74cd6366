// Package builtin checks the kinds that Kubernetes itself defines: whether a
// release serves their version, and whether an object has their shape. The
// rest of their validation is not in any importable module.
package builtin

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/crdsmith/crdsmith/internal/kube/release"
)

// A version is one API version of a kind.
type version struct {
	schema.GroupVersionKind
	goType reflect.Type // nil once k8s.io/api has dropped it
	// The minor releases that first serve it and first do not; 0 is open.
	introduced, removed int
	movedTo             string // the group of its replacement
}

// What k8s.io/api no longer holds, or holds without its lifetime.
var forgotten = []struct {
	apiVersion string
	removed    int
	kinds      []string
}{
	{"autoscaling/v2beta1", 25, []string{"HorizontalPodAutoscaler"}},
	{"autoscaling/v2beta2", 26, []string{"HorizontalPodAutoscaler"}},
	{"batch/v2alpha1", 21, []string{"CronJob"}},
	{"extensions/v1beta1", 16, []string{"PodSecurityPolicy"}},
	{"policy/v1beta1", 25, []string{"PodSecurityPolicy"}},
	{"node.k8s.io/v1alpha1", 22, []string{"RuntimeClass"}},
	{"rbac.authorization.k8s.io/v1alpha1", 22, []string{"Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"}},
	{"apiregistration.k8s.io/v1beta1", 22, []string{"APIService"}},
	{"apiregistration.k8s.io/v1", 0, []string{"APIService"}},
}

var versionsByKind = sync.OnceValue(func() map[string][]version {
	all := map[schema.GroupVersionKind]version{}
	for kind, goType := range scheme.Scheme.AllKnownTypes() {
		// Helm adds CRDs to this scheme in programs that link it.
		if object, isObject := reflect.New(goType).Interface().(metav1.Object); isObject && kind.Group != "apiextensions.k8s.io" {
			all[kind] = describe(kind, object)
		}
	}
	for _, entry := range forgotten {
		for _, name := range entry.kinds {
			kind := schema.FromAPIVersionAndKind(entry.apiVersion, name)
			all[kind] = version{GroupVersionKind: kind, goType: all[kind].goType, removed: entry.removed}
		}
	}
	byKind := map[string][]version{}
	for kind, v := range all {
		byKind[kind.Kind] = append(byKind[kind.Kind], v)
	}
	return byKind
})

func describe(kind schema.GroupVersionKind, object metav1.Object) version {
	v := version{GroupVersionKind: kind, goType: reflect.TypeOf(object)}
	if o, ok := object.(interface{ APILifecycleIntroduced() (int, int) }); ok {
		_, v.introduced = o.APILifecycleIntroduced()
	}
	if kind.Group == "authorization.k8s.io" {
		v.introduced = 0 // the tags say 1.19 for kinds that 1.18 serves
	}
	if o, ok := object.(interface{ APILifecycleRemoved() (int, int) }); ok {
		_, v.removed = o.APILifecycleRemoved()
	}
	if o, ok := object.(interface {
		APILifecycleReplacement() schema.GroupVersionKind
	}); ok {
		v.movedTo = o.APILifecycleReplacement().Group
	}
	return v
}

// Kinds returns the names of a group's kinds, in no order and with repeats.
func Kinds(group string) (names []string) {
	for name, versions := range versionsByKind() {
		for _, v := range versions {
			if v.Group == group {
				names = append(names, name)
			}
		}
	}
	return names
}

// APIs returns what a release serves by default, as GROUP/VERSION and GROUP/VERSION/KIND.
func APIs(b *release.Behavior) []string {
	// Beta APIs that are new since then are off by default.
	const betasAreOff = 24
	apis := []string{"apiextensions.k8s.io/v1", "apiextensions.k8s.io/v1/CustomResourceDefinition"}
	for _, versions := range versionsByKind() {
		for _, v := range versions {
			isOff := strings.Contains(v.Version, "alpha") || strings.Contains(v.Version, "beta") && v.introduced >= betasAreOff
			if v.isServed(b) && !isOff {
				apis = append(apis, v.GroupVersion().String(), v.GroupVersion().String()+"/"+v.Kind)
			}
		}
	}
	slices.Sort(apis)
	return slices.Compact(apis)
}
