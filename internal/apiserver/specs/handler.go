package specs

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/munnerz/goautoneg"
	"k8s.io/apiserver/pkg/server/mux"
)

// Install adds the routes.
func (p *Publisher) Install(routes *mux.PathRecorderMux) {
	routes.HandleFunc("/openapi/v2", p.serveV2)
	routes.HandleFunc("/swagger.json", p.serveV2)
	routes.HandleFunc("/openapi/v3", p.serveV3Index)
	routes.HandlePrefix("/openapi/v3/", http.HandlerFunc(p.serveV3))
}

// current returns the up-to-date document at a path, or nil.
func (p *Publisher) current(ctx context.Context, path string) (*document, error) {
	p.CatchUp(ctx)
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.document(p.sources()[path], path)
}

func (p *Publisher) fail(w http.ResponseWriter, err error) {
	p.config.Log.Error("cannot serve OpenAPI", "error", err)
	http.Error(w, err.Error(), http.StatusInternalServerError)
}

func (p *Publisher) serveV2(w http.ResponseWriter, r *http.Request) {
	d, err := p.current(r.Context(), "")
	if err != nil {
		p.fail(w, err)
		return
	}
	p.send(w, r, d, "v2")
}

func v3URL(path, revision string) string { return "/openapi/v3/" + path + "?hash=" + revision }

func (p *Publisher) serveV3Index(w http.ResponseWriter, r *http.Request) {
	p.CatchUp(r.Context())
	p.mutex.Lock()
	all := p.sources()
	p.mutex.Unlock()
	delete(all, "")
	paths := map[string]map[string]string{}
	for path, sources := range all {
		paths[path] = map[string]string{"serverRelativeURL": v3URL(path, revisionOf(sources))}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string]any{"paths": paths}) // fails only if the client has gone
}

func (p *Publisher) serveV3(w http.ResponseWriter, r *http.Request) {
	path := strings.TrimPrefix(r.URL.Path, "/openapi/v3/")
	if path == "" {
		p.serveV3Index(w, r)
		return
	}
	d, err := p.current(r.Context(), path)
	switch hash := r.URL.Query().Get("hash"); {
	case err != nil:
		p.fail(w, err)
	case d == nil:
		http.NotFound(w, r)
	case hash != "" && hash != d.revision:
		// Not a permanent redirect: the CRDs can change again.
		http.Redirect(w, r, v3URL(path, d.revision), http.StatusFound)
	default:
		if hash != "" {
			w.Header().Set("Cache-Control", "public, immutable, max-age=31536000")
		}
		p.send(w, r, d, "v3")
	}
}

func (p *Publisher) send(w http.ResponseWriter, r *http.Request, d *document, version string) {
	const plain = "application/json"
	protobuf := "application/com.github.proto-openapi.spec." + version + ".v1.0+protobuf"
	oldProtobuf := "application/com.github.proto-openapi.spec." + version + "@v1.0+protobuf"
	content, contentType := d.json, plain
	switch accept := r.Header.Get("Accept"); goautoneg.Negotiate(accept, []string{plain, protobuf, oldProtobuf}) {
	case protobuf, oldProtobuf:
		var err error
		content, err = d.protobuf()
		if err != nil {
			p.fail(w, err)
			return
		}
		contentType = protobuf
	case "":
		if accept != "" {
			http.Error(w, "the document is served as JSON or protobuf", http.StatusNotAcceptable)
			return
		}
	}
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Vary", "Accept")
	w.Header().Set("Etag", strconv.Quote(d.hash))
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
}
