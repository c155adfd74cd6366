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

// current returns the up-to-date documents at the paths that choose picks.
func (p *Publisher) current(ctx context.Context, choose func([]Parts) []string) (map[string]*document, error) {
	p.CatchUp(ctx)
	p.mutex.Lock()
	defer p.mutex.Unlock()
	all, err := p.allParts()
	if err != nil {
		return nil, err
	}
	documents := map[string]*document{}
	for _, path := range choose(all) {
		documents[path], err = p.document(all, path)
		if err != nil {
			return nil, err
		}
	}
	return documents, nil
}

func (p *Publisher) fail(w http.ResponseWriter, err error) {
	p.config.Log.Error("cannot serve OpenAPI", "error", err)
	http.Error(w, err.Error(), http.StatusInternalServerError)
}

func (p *Publisher) serveV2(w http.ResponseWriter, r *http.Request) {
	documents, err := p.current(r.Context(), func([]Parts) []string { return []string{""} })
	if err != nil {
		p.fail(w, err)
		return
	}
	p.send(w, r, documents[""], "v2")
}

func v3URL(path string, d *document) string { return "/openapi/v3/" + path + "?hash=" + d.hash }

func (p *Publisher) serveV3Index(w http.ResponseWriter, r *http.Request) {
	documents, err := p.current(r.Context(), func(all []Parts) (paths []string) {
		for _, parts := range all {
			for path := range parts.V3 {
				paths = append(paths, path)
			}
		}
		return paths
	})
	if err != nil {
		p.fail(w, err)
		return
	}
	paths := map[string]map[string]string{}
	for path, d := range documents {
		paths[path] = map[string]string{"serverRelativeURL": v3URL(path, d)}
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
	documents, err := p.current(r.Context(), func([]Parts) []string { return []string{path} })
	switch d, hash := documents[path], r.URL.Query().Get("hash"); {
	case err != nil:
		p.fail(w, err)
	case d == nil:
		http.NotFound(w, r)
	case hash != "" && hash != d.hash:
		// Not a permanent redirect: a CRD can change back.
		http.Redirect(w, r, v3URL(path, d), http.StatusFound)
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
