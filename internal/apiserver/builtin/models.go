package builtin

import (
	"sync"

	extensions "k8s.io/apiextensions-apiserver/pkg/apiserver"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	openapinamer "k8s.io/apiserver/pkg/endpoints/openapi"
	genericserver "k8s.io/apiserver/pkg/server"
	aggregatorscheme "k8s.io/kube-aggregator/pkg/apiserver/scheme"
	"k8s.io/kube-openapi/pkg/builder3"
	"k8s.io/kube-openapi/pkg/common"
	"k8s.io/kube-openapi/pkg/util"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	"k8s.io/kubernetes/pkg/generated/openapi"
	"sigs.k8s.io/structured-merge-diff/v6/typed"
)

// These describe Go types, so all servers of a process share them.
var (
	namer = sync.OnceValue(func() *openapinamer.DefinitionNamer {
		return openapinamer.NewDefinitionNamer(legacyscheme.Scheme, extensions.Scheme, aggregatorscheme.Scheme)
	})
	converters sync.Map // func() (managedfields.TypeConverter, error) by kind
	// definitionsMutex guards the definitions that converters are read from.
	definitionsMutex sync.Mutex
	definitions      = sync.OnceValue(OpenAPIV3)
)

// OpenAPIV3 returns new definitions of all built-in kinds, and of CRDs themselves. Upstream's builder writes to them.
func OpenAPIV3() *common.OpenAPIV3Config {
	return genericserver.DefaultOpenAPIV3Config(openapi.GetOpenAPIDefinitions, namer())
}

// OpenAPIV2 is OpenAPIV3 for the older format.
func OpenAPIV2() *common.Config {
	return genericserver.DefaultOpenAPIConfig(openapi.GetOpenAPIDefinitions, namer())
}

// A typeConverter tells server-side apply the structure of a kind. It reads each kind's schema when that is first written.
type typeConverter struct{ scheme *runtime.Scheme }

func (c typeConverter) ObjectToTyped(object runtime.Object, options ...typed.ValidationOptions) (*typed.TypedValue, error) {
	kind := object.GetObjectKind().GroupVersionKind()
	load, isKnown := converters.Load(kind)
	if !isKnown {
		// A client may send any kind, and only those of the scheme are kept.
		if !c.scheme.Recognizes(kind) {
			_, err := c.scheme.New(kind)
			return nil, err
		}
		load, _ = converters.LoadOrStore(kind, sync.OnceValues(func() (managedfields.TypeConverter, error) { return c.read(kind) }))
	}
	converter, err := load.(func() (managedfields.TypeConverter, error))()
	if err != nil {
		return nil, err
	}
	return converter.ObjectToTyped(object, options...)
}

func (c typeConverter) read(kind schema.GroupVersionKind) (managedfields.TypeConverter, error) {
	sample, err := c.scheme.New(kind)
	if err != nil {
		return nil, err
	}
	definitionsMutex.Lock()
	defer definitionsMutex.Unlock()
	schemas, err := builder3.BuildOpenAPIDefinitionsForResources(definitions(), util.GetCanonicalTypeName(sample))
	if err != nil {
		return nil, err
	}
	const preserveUnknownFields = false
	return managedfields.NewTypeConverter(schemas, preserveUnknownFields)
}

// TypedToObject needs no schema.
func (typeConverter) TypedToObject(value *typed.TypedValue) (runtime.Object, error) {
	return managedfields.NewDeducedTypeConverter().TypedToObject(value)
}
