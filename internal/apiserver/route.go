package apiserver

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/crdsmith/crdsmith/internal/apiserver/access"
	"github.com/crdsmith/crdsmith/internal/apiserver/builtin"
	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	kinds "github.com/crdsmith/crdsmith/internal/kube/builtin"
	"github.com/crdsmith/crdsmith/internal/kube/release"
)

// route takes a request that is authorized. It has the objects created that every cluster has of its resource.
func (s *Server) route(api http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		info, _ := request.RequestInfoFrom(r.Context())
		if info == nil || !info.IsResourceRequest {
			if !s.serveSharedDiscovery(w, r) {
				api.ServeHTTP(w, r)
			}
			return
		}
		resource := schema.GroupResource{Group: info.APIGroup, Resource: info.Resource}
		if user, _ := request.UserFrom(r.Context()); !access.IsServer(user) {
			if err := s.kinds.Seed(resource); err != nil {
				responsewriters.InternalError(w, r, err)
				return
			}
		}
		if s.servesAsCRD(resource.WithVersion(info.APIVersion)) {
			s.api.GenericAPIServer.Handler.NonGoRestfulMux.ServeHTTP(w, r)
			return
		}
		if err := s.refuseLaterFields(info, r); err != nil {
			responsewriters.ErrorNegotiated(err, s.api.GenericAPIServer.Serializer, schema.GroupVersion{}, w, r)
			return
		}
		api.ServeHTTP(w, r)
	})
}

// refuseLaterFields applies strict validation to the fields that an emulated release lacks. The linked types would take them.
func (s *Server) refuseLaterFields(info *request.RequestInfo, r *http.Request) error {
	isWhole := info.Verb == "create" || info.Verb == "update"
	if s.kinds.Release == release.Newest || !isWhole || r.URL.Query().Get("fieldValidation") != metav1.FieldValidationStrict {
		return nil
	}
	// What is too large, or cannot be read, is for the handler to refuse.
	text, _ := io.ReadAll(io.LimitReader(r.Body, builtin.MaxRequestBytes))
	r.Body = io.NopCloser(io.MultiReader(bytes.NewReader(text), r.Body))
	value, _ := source.DecodeValue(text, source.YAML)
	object, _ := value.(map[string]any)
	kind := kinds.Find(diag.Keys("apiVersion").Text(object), diag.Keys("kind").Text(object))
	if kind == nil || !s.kinds.Has(schema.GroupResource{Group: info.APIGroup, Resource: info.Resource}) {
		return nil
	}
	errs := kind.LaterFields(s.kinds.Release.Behavior(), object)
	if len(errs) == 0 {
		return nil
	}
	return apierrors.NewBadRequest(fmt.Sprintf("%[1]s in version %[2]q cannot be handled as a %[1]s: strict decoding error: %[3]s", kind.Kind, kind.Version, strings.Join(errs, ", ")))
}
