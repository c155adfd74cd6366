package apiserver

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/crdsmith/crdsmith/internal/input/source"
)

const (
	pollInterval = 2 * time.Millisecond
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

// install creates the CRDs that are not preloaded, and waits until each can be used. One that is stored already is updated.
func (s *Server) install(ctx context.Context, wanted []*wantedCRD) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, w := range wanted {
		if !w.isStored {
			group.Go(func() (err error) {
				w.object, err = s.apply(groupCtx, w.object)
				return w.asError(err)
			})
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, w := range wanted {
		if err := poll(ctx, func(context.Context) (bool, error) { return s.isUsable(w.object) }); err != nil {
			return w.asError(err)
		}
	}
	return nil
}

// installWebhooks creates the webhook configurations among some documents, or replaces stored ones.
func (s *Server) installWebhooks(ctx context.Context, docs []*source.Document) error {
	for _, doc := range docs {
		if group, _ := doc.GroupVersion(); group != admissionv1.GroupName || !strings.HasSuffix(doc.Kind(), "WebhookConfiguration") {
			continue
		}
		resource := schema.FromAPIVersionAndKind(doc.APIVersion(), "").GroupVersion().WithResource(strings.ToLower(doc.Kind()) + "s")
		options := metav1.ApplyOptions{FieldManager: "crdsmith", Force: true}
		if _, err := s.objects.Resource(resource).Apply(ctx, doc.Name(), &unstructured.Unstructured{Object: doc.Object}, options); err != nil {
			return fmt.Errorf("%s:%d: cannot install %s: %w", doc.Chunk.File.Name, doc.Line(), doc.Name(), err)
		}
	}
	return nil
}

func (w *wantedCRD) asError(err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	return &CRDError{w.place, w.name, err}
}

// A CRDError says that the running server would not serve a CRD, although the
// CRD is valid by itself.
type CRDError struct {
	place, name string
	err         error
}

func (e *CRDError) Error() string {
	return fmt.Sprintf("%s: cannot serve %s: %v", e.place, e.name, e.err)
}

func (e *CRDError) Unwrap() error { return e.err }

func (s *Server) apply(ctx context.Context, wanted *extv1.CustomResourceDefinition) (stored *extv1.CustomResourceDefinition, err error) {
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
