package resource

import (
	"context"

	"k8s.io/apiserver/pkg/cel/common"
)

// traceRules notes how each rule ends, if the request asks for that.
func (a *attempt) traceRules(ctx context.Context, unchanged *common.CorrelatedObject) {
	if a.WantRules {
		a.outcomes = append(a.outcomes, a.Version.Tracer().Trace(ctx, a.object, a.old, unchanged)...)
	}
}
