package apiserver

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/write"
)

const (
	pollInterval = 5 * time.Millisecond
	startTimeout = 5 * time.Minute
)

// poll waits until the condition holds, for at most startTimeout.
func poll(ctx context.Context, condition wait.ConditionWithContextFunc) error {
	const immediate = true
	return wait.PollUntilContextTimeout(ctx, pollInterval, startTimeout, immediate, condition)
}

// awaitHooks waits for the server's start-up hooks even if the start was
// cancelled, because upstream ends the process when one is interrupted.
func (s *Server) awaitHooks() {
	informer := s.api.Informers.Apiextensions().V1().CustomResourceDefinitions().Informer()
	_ = poll(context.Background(), func(context.Context) (bool, error) {
		return informer.HasSynced(), nil
	})
	for _, complete := range s.api.GenericAPIServer.MuxAndDiscoveryCompleteSignals() {
		if informer.HasSynced() {
			<-complete
		}
	}
}

func (s *Server) awaitReady(ctx context.Context) error {
	err := poll(ctx, func(ctx context.Context) (bool, error) {
		var status int
		err := s.crds.Discovery().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).StatusCode(&status).Error()
		if status == 0 {
			return false, err // no answer at all, such as for a bad certificate
		}
		return status == http.StatusOK, nil
	})
	if err != nil {
		return fmt.Errorf("the server did not become ready: %w", err)
	}
	return nil
}

// install creates the default namespace and the CRDs, and waits until each CRD
// can be used. One that is stored already is updated.
func (s *Server) install(ctx context.Context, definitions []*crd.Definition) error {
	namespace := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": metav1.NamespaceDefault}}}
	_, err := s.objects.Resource(schema.GroupVersionResource{Version: "v1", Resource: "namespaces"}).Create(ctx, namespace, metav1.CreateOptions{})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return err
	}
	stored := make([]*extv1.CustomResourceDefinition, len(definitions))
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, definition := range definitions {
		group.Go(func() (err error) {
			stored[i], err = s.apply(groupCtx, definition)
			return asCRDError(definition, err)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for i, definition := range definitions {
		err := poll(ctx, func(context.Context) (bool, error) { return s.isUsable(stored[i]) })
		if err != nil {
			return asCRDError(definition, err)
		}
	}
	return nil
}

func asCRDError(definition *crd.Definition, err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	return &CRDError{definition, err}
}

// A CRDError says that the running server would not serve a CRD, although the
// CRD is valid by itself.
type CRDError struct {
	Definition *crd.Definition
	Err        error
}

func (e *CRDError) Error() string {
	doc := e.Definition.Doc
	return fmt.Sprintf("%s:%d: cannot serve %s: %v", doc.Chunk.File.Name, doc.Line(), doc.Name(), e.Err)
}

func (e *CRDError) Unwrap() error { return e.Err }

func (s *Server) apply(ctx context.Context, definition *crd.Definition) (stored *extv1.CustomResourceDefinition, err error) {
	wanted, err := definition.Judge(release.Newest.Behavior()).V1()
	if err != nil {
		return nil, err
	}
	write.ClearGenerated(&wanted.ObjectMeta)
	client := s.crds.ApiextensionsV1().CustomResourceDefinitions()
	raced := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	err = retry.OnError(retry.DefaultBackoff, raced, func() error {
		stored, err = client.Get(ctx, wanted.Name, metav1.GetOptions{})
		switch {
		case apierrors.IsNotFound(err):
			stored, err = client.Create(ctx, wanted, metav1.CreateOptions{})
		case err == nil: // the server ignores an update that changes nothing
			stored.Spec = wanted.Spec
			stored.Labels = wanted.Labels
			stored.Annotations = wanted.Annotations
			stored, err = client.Update(ctx, stored, metav1.UpdateOptions{})
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return &extv1.CustomResourceDefinition{ObjectMeta: stored.ObjectMeta}, nil // the rest is large, and not needed
}

// isUsable reports whether clients can find and use each served version.
func (s *Server) isUsable(stored *extv1.CustomResourceDefinition) (bool, error) {
	known, err := s.api.Informers.Apiextensions().V1().CustomResourceDefinitions().Lister().Get(stored.Name)
	if err != nil || known.Generation < stored.Generation {
		return false, nil
	}
	for _, condition := range known.Status.Conditions {
		refused := condition.Type == extv1.NamesAccepted || condition.Type == extv1.Established && condition.Reason == "InvalidCABundle"
		if refused && condition.Status == extv1.ConditionFalse {
			return false, errors.New(condition.Message)
		}
	}
	if !apihelpers.IsCRDConditionTrue(known, extv1.Established) {
		return false, nil
	}
	for _, version := range servedVersions(known) {
		list, err := s.crds.Discovery().ServerResourcesForGroupVersion(known.Spec.Group + "/" + version)
		if err != nil || !slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Name == known.Spec.Names.Plural }) {
			return false, nil
		}
	}
	return true, nil
}
