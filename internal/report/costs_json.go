package report

import (
	"bytes"
	"cmp"
	"io"
	"strconv"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// The keys below are a promise to scripts: add to them, and never change one.

type jsonVersionCost struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	CRD     string `json:"crd"`
	Version string `json:"version"`
	SameAs  string `json:"sameAs,omitempty"`
	jsonEstimate
	Rules    []jsonExpressionCost `json:"rules"`
	Bounds   []jsonBound          `json:"bounds"`
	Proposal []jsonProposedBound  `json:"proposal,omitempty"`
}

type jsonEstimate struct {
	Estimate uint64   `json:"estimate"`
	Limit    uint64   `json:"limit"`
	Share    float64  `json:"share"`
	Over     bool     `json:"over"`
	Releases []string `json:"releases,omitempty"`
}

type jsonExpressionCost struct {
	Line       int       `json:"line"`
	Column     int       `json:"column"`
	Field      string    `json:"field"`
	Path       diag.Path `json:"path"`
	Key        string    `json:"key"`
	Expression string    `json:"expression"`
	Priced     bool      `json:"priced"`
	jsonEstimate
	Runs   uint64       `json:"runs"`
	Bounds []jsonFactor `json:"bounds"`
	Help   string       `json:"help,omitempty"`
}

type jsonBoundPlace struct {
	Line    int       `json:"line"`
	Field   string    `json:"field"`
	Path    diag.Path `json:"path"`
	Keyword string    `json:"keyword"`
}

type jsonBound struct {
	jsonBoundPlace
	Value   *int64          `json:"value"`
	State   diag.BoundState `json:"state"`
	Largest jsonLargest     `json:"largest"`
}

type jsonFactor struct {
	jsonBound
	LargestForRule jsonLargest `json:"largestForRule"`
	Repeats        bool        `json:"repeats"`
}

type jsonProposedBound struct {
	jsonBoundPlace
	Value int64 `json:"value"`
}

type jsonLargest diag.Largest

func (l jsonLargest) MarshalJSON() ([]byte, error) {
	switch diag.Largest(l) {
	case diag.AnyFits:
		return []byte(`"any"`), nil
	case diag.NoneFits:
		return []byte(`"none"`), nil
	}
	return strconv.AppendInt(nil, int64(l), 10), nil
}

type jsonCostError struct {
	File     string    `json:"file"`
	Line     int       `json:"line"`
	Column   int       `json:"column"`
	Rule     diag.Rule `json:"rule"`
	Message  string    `json:"message"`
	Releases []string  `json:"releases,omitempty"`
}

type jsonCostSummary struct {
	CRDs         int      `json:"crds"`
	WithoutRules int      `json:"withoutRules"`
	Unpriced     []string `json:"unpriced"`
	Versions     int      `json:"versions"`
	Over         int      `json:"over"`
}

func costsJSON(out io.Writer, c *diag.Costs) error {
	var errs []jsonCostError
	for _, result := range c.Faults {
		for _, f := range result.Findings {
			if f.Severity == diag.Error {
				errs = append(errs, jsonCostError{result.File, f.Line, f.Column, f.Rule, f.Sentence(), f.Releases})
			}
		}
	}
	summary := jsonCostSummary{c.CRDs, c.WithoutRules, append([]string{}, c.Unpriced...), len(c.Versions), c.OverLimit()}
	return cmp.Or(
		writeList(out, `{"versions": [`, c.Versions, versionCostJSON),
		writeList(out, `, "errors": [`, errs, func(e jsonCostError) jsonCostError { return e }),
		writeJSON(out, &bytes.Buffer{}, `, "summary": `, summary, "}\n"),
	)
}

func versionCostJSON(v diag.VersionCost) jsonVersionCost {
	j := jsonVersionCost{
		File:         v.File,
		Line:         v.Line,
		CRD:          v.CRD,
		Version:      v.Version,
		SameAs:       v.SameAs,
		jsonEstimate: estimateJSON(v.Total),
		Bounds:       []jsonBound{},
	}
	for i := range v.Expressions {
		j.Rules = append(j.Rules, expressionCostJSON(&v.Expressions[i]))
	}
	for i := range v.Bounds {
		j.Bounds = append(j.Bounds, boundJSON(&v.Bounds[i]))
	}
	for _, p := range v.Proposal {
		j.Proposal = append(j.Proposal, jsonProposedBound{boundJSON(p.CostBound).jsonBoundPlace, p.Proposed})
	}
	return j
}

func expressionCostJSON(e *diag.ExpressionCost) jsonExpressionCost {
	j := jsonExpressionCost{
		Line:         e.Line,
		Column:       e.Column,
		Field:        e.Field,
		Path:         e.Path,
		Key:          e.Path.Last(),
		Expression:   e.Text,
		Priced:       e.IsPriced,
		jsonEstimate: estimateJSON(e.Estimate),
		Runs:         e.Runs,
		Bounds:       []jsonFactor{},
		Help:         e.Help(),
	}
	for _, f := range e.Factors {
		j.Bounds = append(j.Bounds, jsonFactor{boundJSON(f.CostBound), jsonLargest(f.LargestForRule), f.Repeats})
	}
	return j
}

func estimateJSON(e diag.Estimate) jsonEstimate {
	return jsonEstimate{e.Cost, e.Limit, e.Share(), e.IsOver(), e.Releases}
}

func boundJSON(b *diag.CostBound) jsonBound {
	return jsonBound{jsonBoundPlace{b.Line, b.Field, b.Path, b.Keyword}, b.Value, b.State, jsonLargest(b.Largest)}
}
