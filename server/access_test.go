package server_test

import (
	"net/http"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/crdsmith/crdsmith/internal/testutil"
)

func TestRBAC(t *testing.T) {
	const rbac, account = "/apis/rbac.authorization.k8s.io/v1/", "/api/v1/namespaces/a/serviceaccounts/manager"
	a := start(t, backupCRD)
	a.create("/api/v1/namespaces/a/serviceaccounts", "metadata: {name: manager}")
	withToken := a.Config()
	withToken.BearerToken = a.create(account+"/token", "spec: {}").at("status", "token").(string)
	impersonated := testutil.Must(clientcmd.RESTConfigFromKubeConfig(testutil.Must(a.Kubeconfig())))
	impersonated.Impersonate.UserName = "system:serviceaccount:a:manager"
	users := []api{a.as(withToken), a.as(impersonated), a.as(a.AddUser("someone", "team"))}
	for _, user := range users {
		user.get("/apis")
		user.expect(http.StatusForbidden, http.MethodGet, backups, nil)
	}

	a.create(rbac+"clusterroles", `{metadata: {name: reader, labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}},
  rules: [{apiGroups: [example.com], resources: [backups], verbs: [list]}]}`)
	a.create(rbac+"namespaces/a/rolebindings", `{metadata: {name: b}, roleRef: {kind: ClusterRole, name: view},
  subjects: [{kind: ServiceAccount, name: manager}, {kind: Group, name: team}]}`)
	for _, user := range users {
		user.await(http.StatusOK, http.MethodGet, backups, nil)
		user.expect(http.StatusForbidden, http.MethodGet, "/api/v1/namespaces/a/secrets", nil)
		review := user.create("/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", "spec: {resourceAttributes: {namespace: a, verb: list, resource: pods}}")
		if review.at("status", "allowed") != true {
			t.Errorf("got %s", review.body)
		}
	}
	users[0].expect(http.StatusForbidden, http.MethodGet, backups, nil, "Impersonate-User", "admin")

	review := a.create("/apis/authentication.k8s.io/v1/tokenreviews", "spec: {token: "+withToken.BearerToken+"}")
	if got := review.at("status", "user", "username"); got != impersonated.Impersonate.UserName {
		t.Errorf("the token is that of %v", got)
	}
	a.expect(http.StatusOK, http.MethodDelete, account, nil)
	users[0].expect(http.StatusUnauthorized, http.MethodGet, backups, nil)
}
