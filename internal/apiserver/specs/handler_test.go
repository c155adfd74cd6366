package specs

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestSendNegotiates(t *testing.T) {
	const protobuf = "application/com.github.proto-openapi.spec.v2.v1.0+protobuf"
	d := &document{json: []byte("json"), hash: "A", protobuf: func() ([]byte, error) { return []byte("protobuf"), nil }}
	for _, c := range []struct {
		header, value string
		status        int
		body          string
	}{
		{"Accept", "", http.StatusOK, "json"},
		{"Accept", "*/*", http.StatusOK, "json"},
		{"Accept", protobuf, http.StatusOK, "protobuf"},
		{"Accept", "application/com.github.proto-openapi.spec.v2@v1.0+protobuf", http.StatusOK, "protobuf"},
		{"Accept", "text/html", http.StatusNotAcceptable, "the document is served as JSON or protobuf\n"},
		{"If-None-Match", `"A"`, http.StatusNotModified, ""},
		{"If-None-Match", `"B"`, http.StatusOK, "json"},
	} {
		request := httptest.NewRequest(http.MethodGet, "/openapi/v2", nil)
		request.Header.Set(c.header, c.value)
		answer := httptest.NewRecorder()
		new(Publisher).send(answer, request, d, "v2")
		if answer.Code != c.status || answer.Body.String() != c.body {
			t.Errorf("%s: %s: got %d %q", c.header, c.value, answer.Code, answer.Body)
		}
	}
}
