package specs

import (
	"strings"
	"sync"

	"github.com/emicklei/go-restful/v3"
	"k8s.io/kube-openapi/pkg/builder"
	"k8s.io/kube-openapi/pkg/builder3"
	"k8s.io/kube-openapi/pkg/common"
	"k8s.io/kube-openapi/pkg/common/restfuladapter"

	"github.com/crdsmith/crdsmith/internal/publish/openapi"
)

// OwnParts describes the routes that the server has without any CRD. It must run after all of
// them are installed. The revision stands for the definitions.
func OwnParts(services []*restful.WebService, v2 func() *common.Config, v3 func(path string) *common.OpenAPIV3Config, revision string) Parts {
	own := Parts{V3: map[string]Source{}, V2: []Source{{Build: sync.OnceValues(func() (*openapi.Part, error) {
		swagger, err := builder.BuildOpenAPISpecFromRoutes(restfuladapter.AdaptWebServices(services), v2())
		if err != nil {
			return nil, err
		}
		return openapi.FromV2(swagger)
	})}}}
	for _, service := range services {
		own.V3[strings.Trim(service.RootPath(), "/")] = Source{Revision: revision, Build: sync.OnceValues(func() (*openapi.Part, error) {
			built, err := builder3.BuildOpenAPISpecFromRoutes(restfuladapter.AdaptWebServices([]*restful.WebService{service}), v3(service.RootPath()))
			if err != nil {
				return nil, err
			}
			return openapi.FromV3(built)
		})}
	}
	return own
}
