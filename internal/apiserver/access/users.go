// Package access decides who may reach a server, and what they may do:
//
//   - TLS, for the server and for webhooks (certificates.go)
//   - users and their tokens (users.go), and those of service accounts (accounts.go)
//   - RBAC (rbac.go)
package access

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/authentication/group"
	"k8s.io/apiserver/pkg/authentication/request/bearertoken"
	"k8s.io/apiserver/pkg/authentication/token/union"
	"k8s.io/apiserver/pkg/authentication/user"
)

// Users holds the users that have a token of their own. It is safe for concurrent use.
type Users struct {
	// byToken is keyed by a digest, so that the time of a lookup says nothing of a token.
	byToken sync.Map
}

// Add makes a user known, with the token or, if that is "", a random one, which it returns.
func (u *Users) Add(token, name string, groups ...string) string {
	if token == "" {
		token = rand.Text()
	}
	u.byToken.Store(sha256.Sum256([]byte(token)), user.DefaultInfo{Name: name, Groups: slices.Clone(groups)})
	return token
}

func (u *Users) authenticate(_ context.Context, token string) (*authenticator.Response, bool, error) {
	known, isKnown := u.byToken.Load(sha256.Sum256([]byte(token)))
	if !isKnown {
		return nil, false, nil
	}
	return &authenticator.Response{User: new(known.(user.DefaultInfo))}, true, nil
}

// Authenticator admits these users and the service accounts, and anyone to the health routes.
func (u *Users) Authenticator(accounts authenticator.Token) authenticator.RequestFunc {
	tokens := union.New(authenticator.WrapAudienceAgnosticToken(Audiences, authenticator.TokenFunc(u.authenticate)), accounts)
	known := group.NewAuthenticatedGroupAdder(bearertoken.New(tokens))
	return func(r *http.Request) (*authenticator.Response, bool, error) {
		response, isKnown, err := known.AuthenticateRequest(r)
		if !isKnown && r.URL != nil && isHealthRoute(r.URL.Path) {
			return &authenticator.Response{User: &user.DefaultInfo{Name: user.Anonymous, Groups: []string{user.AllUnauthenticated}}}, true, nil
		}
		return response, isKnown, err
	}
}

func isHealthRoute(route string) bool {
	first, _, _ := strings.Cut(strings.TrimPrefix(route, "/"), "/")
	return slices.Contains([]string{"livez", "readyz", "healthz"}, first) && path.Clean(route) == route
}

// IsServer reports whether a request is one that the server makes for its own upkeep.
func IsServer(info user.Info) bool {
	return info != nil && info.GetName() == user.APIServerUser && isPrivileged(info)
}

func isPrivileged(info user.Info) bool {
	return info != nil && slices.Contains(info.GetGroups(), user.SystemPrivilegedGroup)
}
