package registry

import (
	"encoding/json"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kube-aggregator/pkg/apis/apiregistration"
	aggregator "k8s.io/kube-aggregator/pkg/apis/apiregistration/install"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	strictjson "sigs.k8s.io/json"

	// Each adds its types, defaults and conversions to legacyscheme.
	_ "k8s.io/kubernetes/pkg/apis/admissionregistration/install"
	_ "k8s.io/kubernetes/pkg/apis/apiserverinternal/install"
	_ "k8s.io/kubernetes/pkg/apis/apps/install"
	_ "k8s.io/kubernetes/pkg/apis/authentication/install"
	_ "k8s.io/kubernetes/pkg/apis/authorization/install"
	_ "k8s.io/kubernetes/pkg/apis/autoscaling/install"
	_ "k8s.io/kubernetes/pkg/apis/batch/install"
	_ "k8s.io/kubernetes/pkg/apis/certificates/install"
	_ "k8s.io/kubernetes/pkg/apis/coordination/install"
	_ "k8s.io/kubernetes/pkg/apis/core/install"
	_ "k8s.io/kubernetes/pkg/apis/discovery/install"
	_ "k8s.io/kubernetes/pkg/apis/events/install"
	_ "k8s.io/kubernetes/pkg/apis/flowcontrol/install"
	_ "k8s.io/kubernetes/pkg/apis/lifecycle/install"
	_ "k8s.io/kubernetes/pkg/apis/networking/install"
	_ "k8s.io/kubernetes/pkg/apis/node/install"
	_ "k8s.io/kubernetes/pkg/apis/policy/install"
	_ "k8s.io/kubernetes/pkg/apis/rbac/install"
	_ "k8s.io/kubernetes/pkg/apis/resource/install"
	_ "k8s.io/kubernetes/pkg/apis/scheduling/install"
	_ "k8s.io/kubernetes/pkg/apis/storage/install"
	_ "k8s.io/kubernetes/pkg/apis/storagemigration/install"
)

var aggregatorScheme = sync.OnceValue(func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	aggregator.Install(scheme)
	return scheme
})

// A codec turns the JSON values of one version into the server's internal type, and back.
type codec struct{ kind schema.GroupVersionKind }

func (c codec) scheme() *runtime.Scheme {
	if c.kind.Group == apiregistration.GroupName {
		return aggregatorScheme()
	}
	return legacyscheme.Scheme
}

func (c codec) internalVersion() schema.GroupVersion {
	return schema.GroupVersion{Group: c.kind.Group, Version: runtime.APIVersionInternal}
}

// decode also fills in the defaults.
func (c codec) decode(object map[string]any) (runtime.Object, error) {
	text, err := json.Marshal(object)
	if err != nil {
		return nil, err
	}
	return c.decodeText(text)
}

func (c codec) decodeText(text []byte) (runtime.Object, error) {
	versioned, err := c.scheme().New(c.kind)
	if err != nil {
		return nil, err
	}
	if err := strictjson.UnmarshalCaseSensitivePreserveInts(text, versioned); err != nil {
		return nil, err
	}
	c.scheme().Default(versioned)
	return c.scheme().UnsafeConvertToVersion(versioned, c.internalVersion())
}

func (c codec) encode(internal runtime.Object) (map[string]any, error) {
	versioned, err := c.scheme().ConvertToVersion(internal, c.kind.GroupVersion())
	if err != nil {
		return nil, err
	}
	return runtime.DefaultUnstructuredConverter.ToUnstructured(versioned)
}

// convert takes an object of the kind in any version.
func (c codec) convert(object map[string]any, version string) (map[string]any, error) {
	apiVersion, _ := object["apiVersion"].(string)
	internal, err := codec{schema.FromAPIVersionAndKind(apiVersion, c.kind.Kind)}.decode(object)
	if err != nil {
		return nil, err
	}
	return codec{c.kind.GroupKind().WithVersion(version)}.encode(internal)
}
