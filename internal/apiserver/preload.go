package apiserver

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kuberuntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/uuid"
	certutil "k8s.io/client-go/util/cert"

	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/write"
)

// A wantedCRD is one of the options. Once it is stored, its object has only metadata, since the rest is large.
type wantedCRD struct {
	place, name string
	object      *extv1.CustomResourceDefinition
	isStored    bool
}

func checkConversions(options *Options) error {
	for _, name := range options.Conversions {
		if !slices.ContainsFunc(options.CRDs, func(d *crd.Definition) bool { return d.Doc.Name() == name }) {
			return fmt.Errorf("cannot convert %q: none of the CRDs has that name", name)
		}
	}
	return nil
}

// preload writes the CRDs into a storage that has none, as established. They have been through the server's
// validation already, and the API would repeat it for the create and for each change of the status.
// It lets go of the definitions in the options, which hold much memory.
func (s *Server) preload(ctx context.Context, options *Options) ([]*wantedCRD, error) {
	// Among stored CRDs, only the server can tell whether the names are free.
	isEmpty := !s.storage.IsUsed(crdResource) && len(options.Storage.Endpoints) == 0
	wanted := make([]*wantedCRD, len(options.CRDs))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, definition := range options.CRDs {
		options.CRDs[i] = nil
		doc := definition.Doc
		w := &wantedCRD{place: fmt.Sprintf("%s:%d", doc.Chunk.File.Name, doc.Line()), name: doc.Name()}
		wanted[i] = w
		group.Go(func() (err error) {
			behavior := options.release().Behavior()
			if w.object, err = definition.Judge(behavior).V1(); err != nil {
				return w.asError(err)
			}
			write.ClearGenerated(&w.object.ObjectMeta)
			isRedirected := redirectConversion(w.object, options)
			if isEmpty && (isRedirected || definition.BadCABundle(behavior) == nil) {
				err = s.storeEstablished(ctx, w)
			}
			return w.asError(err)
		})
	}
	return wanted, group.Wait()
}

// redirectConversion reports whether a CRD's conversion webhook is one that the options place. Its
// caBundle, which is often a placeholder for cert-manager to fill in, is then dropped unless it is valid.
func redirectConversion(object *extv1.CustomResourceDefinition, options *Options) bool {
	if slices.Contains(options.Conversions, object.Name) {
		object.Spec.Conversion = &extv1.CustomResourceConversion{Strategy: extv1.WebhookConverter, Webhook: &extv1.WebhookConversion{
			ConversionReviewVersions: []string{"v1"},
			ClientConfig: &extv1.WebhookClientConfig{
				Service: &extv1.ServiceReference{Namespace: "system", Name: "webhook-service", Path: new("/convert"), Port: new(int32(443))},
			},
		}}
		return true
	}
	conversion := object.Spec.Conversion
	if conversion == nil || conversion.Webhook == nil || conversion.Webhook.ClientConfig.Service == nil {
		return false
	}
	client := conversion.Webhook.ClientConfig
	if options.Services[client.Service.Namespace+"/"+client.Service.Name] == "" {
		return false
	}
	if _, err := certutil.ParseCertsPEM(client.CABundle); err != nil {
		client.CABundle = nil
	}
	return true
}

func (s *Server) storeEstablished(ctx context.Context, w *wantedCRD) error {
	stored := *w.object
	stored.UID, stored.Generation, stored.CreationTimestamp = uuid.NewUUID(), 1, metav1.Now()
	condition := func(kind extv1.CustomResourceDefinitionConditionType, reason, message string) extv1.CustomResourceDefinitionCondition {
		return extv1.CustomResourceDefinitionCondition{
			Type: kind, Status: extv1.ConditionTrue, Reason: reason, Message: message, LastTransitionTime: metav1.NewTime(time.Now().Add(-hold)),
		}
	}
	stored.Status = extv1.CustomResourceDefinitionStatus{AcceptedNames: stored.Spec.Names, Conditions: []extv1.CustomResourceDefinitionCondition{
		condition(extv1.NamesAccepted, "NoConflicts", "no conflicts found"),
		condition(extv1.Established, "InitialNamesAccepted", "the initial names have been accepted"),
	}}
	for _, version := range stored.Spec.Versions {
		if version.Storage {
			stored.Status.StoredVersions = []string{version.Name}
		}
	}
	encoded, err := kuberuntime.Encode(crdCodec(), &stored)
	if err != nil {
		return err
	}
	if w.isStored, err = s.storage.Add(ctx, crdResource, stored.Name, encoded); w.isStored {
		w.object = &extv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: stored.Name, Generation: stored.Generation}}
	}
	return err
}
