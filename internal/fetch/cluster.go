package fetch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/yaml"

	"github.com/crdsmith/crdsmith/internal/input/remote"
)

var (
	definitions = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
	namespaces  = schema.GroupVersionResource{Version: "v1", Resource: "namespaces"}
	policies    = []string{"validatingadmissionpolicies", "validatingadmissionpolicybindings", "mutatingadmissionpolicies", "mutatingadmissionpolicybindings"}
)

// SaveCluster lists the CRDs, Namespaces and admission policies of the kubeconfig's current context, and nothing else.
// It returns the resources that the user may not list, apart from CRDs.
func SaveCluster(ctx context.Context, dir string) (pin remote.Pin, forbidden []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), nil)
	config, err := loader.ClientConfig()
	if err != nil {
		return pin, nil, fmt.Errorf("cannot read the kubeconfig: %w", err)
	}
	config.Timeout, config.WarningHandler = headerLimit, rest.NoWarnings{}
	raw, _ := loader.RawConfig() // it has been read
	pin.Source = remote.Source{Kind: remote.Cluster, Address: cmp.Or(raw.CurrentContext, "in-cluster")}
	pin.Resolved, err = releaseOf(config)
	if err != nil {
		return pin, nil, err
	}
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return pin, nil, err
	}
	var crds, others bytes.Buffer
	if err := save(ctx, client, &crds, definitions); err != nil {
		return pin, nil, err
	}
	optional := func(resource schema.GroupVersionResource) (isServed bool, _ error) {
		switch err := save(ctx, client, &others, resource); {
		case apierrors.IsForbidden(err):
			forbidden = append(forbidden, resource.Resource)
		case apierrors.IsNotFound(err):
			return false, nil
		case err != nil:
			return false, err
		}
		return true, nil
	}
	_, err = optional(namespaces)
	for _, resource := range policies {
		for _, version := range []string{"v1", "v1beta1"} {
			isServed, failure := optional(schema.GroupVersionResource{Group: "admissionregistration.k8s.io", Version: version, Resource: resource})
			err = cmp.Or(err, failure)
			if isServed {
				break
			}
		}
	}
	if err != nil {
		return pin, nil, err
	}
	pin.Digest = digestOf(slices.Concat(crds.Bytes(), others.Bytes()))
	pin, err = newDownloader(dir).fill(func(dir string) (remote.Pin, error) {
		return pin, errors.Join(os.WriteFile(filepath.Join(dir, remote.FileName), crds.Bytes(), 0o644), os.WriteFile(filepath.Join(dir, remote.PoliciesName), others.Bytes(), 0o644))
	})
	return pin, forbidden, err
}

// releaseOf leaves out what a vendor adds to the version.
func releaseOf(config *rest.Config) (string, error) {
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return "", err
	}
	info, err := client.ServerVersion()
	if err != nil {
		return "", err
	}
	parsed, err := version.ParseGeneric(info.GitVersion)
	if err != nil {
		return "", err
	}
	return parsed.String(), nil
}

// save writes each object's name and spec, and a Namespace's labels. Annotations may hold anything, and are left out.
func save(ctx context.Context, client dynamic.Interface, out *bytes.Buffer, resource schema.GroupVersionResource) error {
	for options := (metav1.ListOptions{Limit: 100}); ; {
		list, err := client.Resource(resource).List(ctx, options)
		if err != nil {
			return err
		}
		for _, item := range list.Items {
			kept := unstructured.Unstructured{Object: map[string]any{"apiVersion": item.GetAPIVersion(), "kind": item.GetKind(), "spec": item.Object["spec"]}}
			kept.SetName(item.GetName())
			if resource == namespaces {
				kept.SetLabels(item.GetLabels())
			}
			// The server refuses a CRD of a Kubernetes group without this one.
			if approval := item.GetAnnotations()[extv1.KubeAPIApprovedAnnotation]; approval != "" {
				kept.SetAnnotations(map[string]string{extv1.KubeAPIApprovedAnnotation: approval})
			}
			// The address of a webhook may hold a token.
			if _, exists, _ := unstructured.NestedString(kept.Object, webhookURL...); exists {
				_ = unstructured.SetNestedField(kept.Object, "https://webhook.invalid", webhookURL...) // its parents exist
			}
			text, err := yaml.Marshal(kept.Object)
			if err != nil {
				return err
			}
			fmt.Fprintf(out, "---\n%s", text)
		}
		options.Continue = list.GetContinue()
		if options.Continue == "" {
			return nil
		}
	}
}

var webhookURL = []string{"spec", "conversion", "webhook", "clientConfig", "url"}
