package specs

import (
	"strings"

	"github.com/emicklei/go-restful/v3"
	"k8s.io/kube-openapi/pkg/builder"
	"k8s.io/kube-openapi/pkg/builder3"
	"k8s.io/kube-openapi/pkg/common"
	"k8s.io/kube-openapi/pkg/common/restfuladapter"

	"github.com/crdsmith/crdsmith/internal/publish/openapi"
)

// OwnParts describes the routes that the server has without any CRD. It must
// run after all of them are installed.
func OwnParts(services []*restful.WebService, v2 *common.Config, v3 *common.OpenAPIV3Config) (own Parts, err error) {
	swagger, err := builder.BuildOpenAPISpecFromRoutes(restfuladapter.AdaptWebServices(services), v2)
	if err != nil {
		return own, err
	}
	own.V2, err = openapi.FromV2(swagger)
	if err != nil {
		return own, err
	}
	own.V3 = map[string]*openapi.Part{}
	for _, service := range services {
		built, err := builder3.BuildOpenAPISpecFromRoutes(restfuladapter.AdaptWebServices([]*restful.WebService{service}), v3)
		if err != nil {
			return own, err
		}
		own.V3[strings.Trim(service.RootPath(), "/")], err = openapi.FromV3(built)
		if err != nil {
			return own, err
		}
	}
	return own, nil
}
