// Package specs serves a running server's OpenAPI documents.
//
// It stands in for upstream's two controllers, whose v3 documents go stale
// and whose counters stay at zero, and it builds with the same code as the
// publish command. Each request first catches up with the known CRDs, so no
// answer lags behind them.
//
// The parts are:
//
//   - building each CRD's parts as it changes (publisher.go)
//   - the parts for the server's own routes (own.go)
//   - joining parts into a document, as JSON and protobuf (document.go)
//   - the routes (handler.go) and the counters (metrics.go)
package specs

import (
	"context"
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

// Parts are what a CRD, or the server itself, adds to the documents.
type Parts struct {
	V2 *openapi.Part
	V3 map[string]*openapi.Part // by path below /openapi/v3, such as apis/example.com/v1
}

// Config connects a Publisher to its server.
type Config struct {
	CRDs    func() []*extv1.CustomResourceDefinition
	Own     func() (Parts, error) // called once, on the first request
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
	config.Own = sync.OnceValues(config.Own)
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

// Run builds ahead of requests, until the context ends.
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

// CatchUp builds what has changed since the last call.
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
			p.replace(crd.Name, old, p.build(crd))
		}
	}
	for name, old := range gone {
		p.replace(name, old, nil)
	}
}

func (p *Publisher) build(crd *extv1.CustomResourceDefinition) *published {
	built := &published{Parts: Parts{openapi.NewPart(), map[string]*openapi.Part{}}, uid: crd.UID, generation: crd.Generation, group: crd.Spec.Group}
	attempt := func(format string, build Builder, version string) *openapi.Part {
		start := time.Now()
		part, err := build(crd, version)
		p.metrics.duration.WithLabelValues(format).Observe(time.Since(start).Seconds())
		if err != nil {
			p.metrics.failures.WithLabelValues(crd.Name, format).Inc()
			p.config.Log.Error("a version of a CRD is left out of OpenAPI", "crd", crd.Name, "version", version, "format", format, "error", err)
		}
		return part
	}
	for _, version := range crd.Spec.Versions {
		if !version.Served {
			continue
		}
		built.versions = append(built.versions, version.Name)
		if part := attempt("v2", p.config.V2, version.Name); part != nil {
			built.V2.Add(part)
		}
		if part := attempt("v3", p.config.V3, version.Name); part != nil {
			built.V3["apis/"+built.group+"/"+version.Name] = part
		}
	}
	return built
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

// allParts needs the mutex to be held. The server's own parts come first, so
// that the shared definitions are the CRDs', as in the publish command.
func (p *Publisher) allParts() ([]Parts, error) {
	own, err := p.config.Own()
	all := []Parts{own}
	for _, name := range slices.Sorted(maps.Keys(p.crds)) {
		all = append(all, p.crds[name].Parts)
	}
	return all, err
}
