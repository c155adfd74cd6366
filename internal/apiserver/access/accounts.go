package access

import (
	"context"
	"crypto"
	"fmt"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/keyutil"
	"k8s.io/kubernetes/pkg/serviceaccount"
)

const issuer = "https://kubernetes.default.svc"

// Audiences are those of a token that is meant for the server.
var Audiences = authenticator.Audiences{issuer}

// Accounts signs and checks the tokens of service accounts.
type Accounts struct {
	serviceaccount.TokenGenerator
	authenticator.Token
}

// NewSigningKey returns a key for NewAccounts.
func NewSigningKey() ([]byte, error) { return keyutil.MarshalPrivateKeyToPEM(newKey()) }

// NewAccounts takes a client, with which it looks up the objects that a token is bound to.
func NewAccounts(signingKey []byte, client kubernetes.Interface) (*Accounts, error) {
	key, err := keyutil.ParsePrivateKeyPEM(signingKey)
	if err != nil {
		return nil, fmt.Errorf("the stored key for service accounts is damaged: %w", err)
	}
	generator, err := serviceaccount.JWTTokenGenerator(issuer, key)
	if err != nil {
		return nil, err
	}
	public, err := serviceaccount.StaticPublicKeysGetter([]any{key.(crypto.Signer).Public()})
	if err != nil {
		return nil, err
	}
	return &Accounts{generator, serviceaccount.JWTTokenAuthenticator([]string{issuer}, public, Audiences, serviceaccount.NewValidator(liveObjects{client}))}, nil
}

// liveObjects asks the server each time, so that no informer has to run for tokens.
type liveObjects struct{ client kubernetes.Interface }

func (l liveObjects) GetServiceAccount(ctx context.Context, namespace, name string) (*corev1.ServiceAccount, error) {
	return l.client.CoreV1().ServiceAccounts(namespace).Get(ctx, name, metav1.GetOptions{})
}

func (l liveObjects) GetPod(ctx context.Context, namespace, name string) (*corev1.Pod, error) {
	return l.client.CoreV1().Pods(namespace).Get(ctx, name, metav1.GetOptions{})
}

func (l liveObjects) GetSecret(ctx context.Context, namespace, name string) (*corev1.Secret, error) {
	return l.client.CoreV1().Secrets(namespace).Get(ctx, name, metav1.GetOptions{})
}

func (l liveObjects) GetNode(ctx context.Context, name string) (*corev1.Node, error) {
	return l.client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
}

func (l liveObjects) GetValidatingWebhookConfiguration(ctx context.Context, name string) (*admissionv1.ValidatingWebhookConfiguration, error) {
	return l.client.AdmissionregistrationV1().ValidatingWebhookConfigurations().Get(ctx, name, metav1.GetOptions{})
}

func (l liveObjects) GetMutatingWebhookConfiguration(ctx context.Context, name string) (*admissionv1.MutatingWebhookConfiguration, error) {
	return l.client.AdmissionregistrationV1().MutatingWebhookConfigurations().Get(ctx, name, metav1.GetOptions{})
}
