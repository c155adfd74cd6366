package apiserver

import (
	"net/http"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/crdsmith/crdsmith/internal/apiserver/access"
)

// route takes a request that is authorized. It has the objects created that every cluster has of its resource.
func (s *Server) route(api http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		info, _ := request.RequestInfoFrom(r.Context())
		if info == nil || !info.IsResourceRequest {
			api.ServeHTTP(w, r)
			return
		}
		resource := schema.GroupResource{Group: info.APIGroup, Resource: info.Resource}
		if user, _ := request.UserFrom(r.Context()); !access.IsServer(user) {
			if err := s.kinds.Seed(resource); err != nil {
				responsewriters.InternalError(w, r, err)
				return
			}
		}
		// The routes of a built-in group would hide a CRD in it, which format 1 may hold.
		if s.kinds.HasGroup(resource.Group) && !s.kinds.Has(resource) && s.hasCRD(resource) {
			s.api.GenericAPIServer.Handler.NonGoRestfulMux.ServeHTTP(w, r)
			return
		}
		api.ServeHTTP(w, r)
	})
}

func (s *Server) hasCRD(resource schema.GroupResource) bool {
	_, err := s.api.Informers.Apiextensions().V1().CustomResourceDefinitions().Lister().Get(resource.String())
	return err == nil
}
