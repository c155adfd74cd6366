// Package specs serves a running server's OpenAPI documents.
//
// It stands in for upstream's two controllers, whose v3 documents go stale
// and whose counters stay at zero, and it builds with the same code as the
// publish command. Each request first catches up with the known CRDs, so no
// answer lags behind them. A part is built when a document first needs it.
//
// The parts are:
//
//   - following each CRD as it changes (publisher.go)
//   - the parts for the server's own routes (own.go)
//   - joining parts into a document, as JSON and protobuf (document.go)
//   - the routes (handler.go) and the counters (metrics.go)
package specs

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/crdsmith/crdsmith/internal/publish/openapi"
)

// A Builder makes the part of a document for one version of a CRD.
type Builder func(crd *extv1.CustomResourceDefinition, version string) (*openapi.Part, error)

// A Source builds a part once. The part is nil if a CRD's cannot be built.
type Source struct {
	Build func() (*openapi.Part, error)
	// Revision differs whenever the part may, and is the same on all replicas.
	Revision string
}

// Parts are what a CRD, or the server itself, adds to the documents.
type Parts struct {
	V2 []Source
	V3 map[string]Source // by path below /openapi/v3, such as apis/example.com/v1
}

// Config connects a Publisher to its server.
type Config struct {
	CRDs    func() []*extv1.CustomResourceDefinition
	Own     func() Parts // called once, on the first request
	V2, V3  Builder
	Log     *slog.Logger
	Metrics prometheus.Registerer
}

// A Publisher keeps the documents in step with the CRDs.
type Publisher struct {
	config  Config
	metrics metrics
	changed chan struct{}

	mutex     sync.Mutex
	crds      map[string]*published
	documents map[string]*document // those asked for since their last change; "" is v2
}

type published struct {
	Parts
	uid        types.UID
	generation int64
	group      string
	versions   []string // that are served
}

// New returns a publisher that has built nothing yet.
func New(config Config) *Publisher {
	config.Own = sync.OnceValue(config.Own)
	return &Publisher{
		config: config, metrics: newMetrics(config.Metrics), changed: make(chan struct{}, 1),
		crds: map[string]*published{}, documents: map[string]*document{},
	}
}

// Notify says that a CRD may have changed. It does not block.
func (p *Publisher) Notify() {
	select {
	case p.changed <- struct{}{}:
	default:
	}
}

// Run counts the changes as they come, until the context ends.
func (p *Publisher) Run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-p.changed:
			p.CatchUp(ctx)
		}
	}
}

// CatchUp takes note of what has changed since the last call.
func (p *Publisher) CatchUp(ctx context.Context) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	gone := maps.Clone(p.crds)
	for _, crd := range p.config.CRDs() {
		if ctx.Err() != nil {
			return
		}
		if !apihelpers.IsCRDConditionTrue(crd, extv1.Established) {
			continue
		}
		delete(gone, crd.Name)
		if old := p.crds[crd.Name]; old == nil || old.uid != crd.UID || old.generation != crd.Generation {
			p.replace(crd.Name, old, p.describe(crd))
		}
	}
	for name, old := range gone {
		p.replace(name, old, nil)
	}
}

// BuildAll builds each CRD's parts, so that the metrics cover them.
func (p *Publisher) BuildAll(ctx context.Context) {
	p.CatchUp(ctx)
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, crd := range p.crds {
		for _, source := range slices.Concat(crd.V2, slices.Collect(maps.Values(crd.V3))) {
			if ctx.Err() == nil {
				_, _ = source.Build() // it logs and counts a failure
			}
		}
	}
}

func (p *Publisher) describe(crd *extv1.CustomResourceDefinition) *published {
	described := &published{Parts: Parts{V3: map[string]Source{}}, uid: crd.UID, generation: crd.Generation, group: crd.Spec.Group}
	source := func(format string, build Builder, version string) Source {
		return Source{Revision: fmt.Sprint(crd.UID, "/", crd.Generation), Build: sync.OnceValues(func() (*openapi.Part, error) {
			start := time.Now()
			part, err := build(crd, version)
			p.metrics.duration.WithLabelValues(format).Observe(time.Since(start).Seconds())
			if err != nil {
				p.metrics.failures.WithLabelValues(crd.Name, format).Inc()
				p.config.Log.Error("a version of a CRD is left out of OpenAPI", "crd", crd.Name, "version", version, "format", format, "error", err)
			}
			return part, nil
		})}
	}
	for _, version := range crd.Spec.Versions {
		if version.Served {
			described.versions = append(described.versions, version.Name)
			described.V2 = append(described.V2, source("v2", p.config.V2, version.Name))
			described.V3["apis/"+described.group+"/"+version.Name] = source("v3", p.config.V3, version.Name)
		}
	}
	return described
}

// replace swaps a CRD's parts, either of which may be nil, and counts that.
func (p *Publisher) replace(name string, old, built *published) {
	reason := func(before, after bool) string {
		switch {
		case !before:
			return "add"
		case !after:
			return "remove"
		}
		return "update"
	}
	p.metrics.v2.WithLabelValues(name, reason(old != nil, built != nil)).Inc()
	delete(p.documents, "")
	var before, after []string
	var group string
	if old != nil {
		group, before = old.group, old.versions
		delete(p.crds, name)
	}
	if built != nil {
		group, after = built.group, built.versions
		p.crds[name] = built
	}
	for _, version := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(before, after)))) {
		p.metrics.v3.WithLabelValues(name, group, version, reason(slices.Contains(before, version), slices.Contains(after, version))).Inc()
		delete(p.documents, "apis/"+group+"/"+version)
	}
}

// sources returns those of each document, by its path. It needs the mutex to be held. The
// server's own come first, so that the shared definitions are the CRDs', as in the publish command.
func (p *Publisher) sources() map[string][]Source {
	all := []Parts{p.config.Own()}
	for _, name := range slices.Sorted(maps.Keys(p.crds)) {
		all = append(all, p.crds[name].Parts)
	}
	sources := map[string][]Source{}
	for _, parts := range all {
		sources[""] = append(sources[""], parts.V2...)
		for path, source := range parts.V3 {
			sources[path] = append(sources[path], source)
		}
	}
	return sources
}
