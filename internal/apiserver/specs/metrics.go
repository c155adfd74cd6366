package specs

import "github.com/prometheus/client_golang/prometheus"

type metrics struct {
	v2, v3, failures *prometheus.CounterVec
	duration         *prometheus.HistogramVec
}

// newMetrics gives the counts of regenerations upstream's names and labels.
func newMetrics(registry prometheus.Registerer) metrics {
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	m := metrics{
		v2:       counter("apiextensions_openapi_v2_regeneration_count", "Regenerations of OpenAPI v2, by CRD and reason.", "crd", "reason"),
		v3:       counter("apiextensions_openapi_v3_regeneration_count", "Regenerations of OpenAPI v3, by CRD, version and reason.", "crd", "group", "version", "reason"),
		failures: counter("apiextensions_openapi_regeneration_failures_total", "Versions of a CRD whose OpenAPI could not be built.", "crd", "format"),
		duration: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "apiextensions_openapi_regeneration_duration_seconds", Help: "Time taken to build the OpenAPI of one version of a CRD.",
			Buckets: prometheus.ExponentialBuckets(0.001, 4, 7),
		}, []string{"format"}),
	}
	registry.MustRegister(m.v2, m.v3, m.failures, m.duration)
	return m
}
