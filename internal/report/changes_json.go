package report

import (
	"bytes"
	"cmp"
	"io"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// The keys below are a promise to scripts: add to them, and never change one.

type jsonChange struct {
	CRD         string         `json:"crd"`
	Version     string         `json:"version"`
	Field       string         `json:"field"`
	Verdict     diag.Impact    `json:"verdict"`
	Rule        string         `json:"rule"`
	Message     string         `json:"message"`
	File        string         `json:"file"`
	Line        int            `json:"line"`
	Column      int            `json:"column"`
	Related     []jsonRelated  `json:"related,omitempty"`
	Witness     map[string]any `json:"witness,omitempty"`
	OldWitness  map[string]any `json:"oldWitness,omitempty"`
	Subresource string         `json:"subresource,omitempty"`
	Kubernetes  string         `json:"kubernetes,omitempty"`

	Clients  *jsonClients `json:"clients,omitempty"`
	Accepted *jsonReview  `json:"accepted,omitempty"`
}

// The witnesses of a jsonClients are accepted by the new CRD, so they cannot go under the change's own keys.
type jsonClients struct {
	Witness    map[string]any `json:"witness,omitempty"`
	OldWitness map[string]any `json:"oldWitness,omitempty"`
}

type jsonReview struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Reason string `json:"reason"`
}

type jsonStaleReview struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Column  int    `json:"column"`
	Rule    string `json:"rule"`
	Message string `json:"message"`
}

type jsonBrokenObject struct {
	File       string `json:"file"`
	Line       int    `json:"line"`
	Column     int    `json:"column"`
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace"`
	Name       string `json:"name"`
	Message    string `json:"message"`
	Rejected   bool   `json:"rejected"`
	Ratcheted  bool   `json:"ratcheted"`
}

type jsonChangeSummary struct {
	CRDs       int                `json:"crds"`
	Breaking   int                `json:"breaking"`
	Undecided  int                `json:"undecided"`
	Compatible int                `json:"compatible"`
	Objects    *jsonObjectSummary `json:"objects,omitempty"`
	Accepted   *int               `json:"accepted,omitempty"`
}

type jsonObjectSummary struct {
	Broken     int `json:"broken"`
	Unaffected int `json:"unaffected"`
	Invalid    int `json:"invalid"`
	Skipped    int `json:"skipped"`
}

func changesJSON(out io.Writer, c *diag.Comparison) error {
	err := writeList(out, `{"changes": [`, c.Changes, func(c diag.Change) jsonChange {
		j := jsonChange{
			CRD:         c.CRD,
			Version:     c.Version,
			Field:       c.Field,
			Verdict:     c.Impact,
			Rule:        c.Rule,
			Message:     c.Sentence(),
			File:        c.File,
			Line:        c.Line,
			Column:      c.Column,
			Witness:     c.Witness,
			OldWitness:  c.OldWitness,
			Subresource: c.Subresource,
			Kubernetes:  c.Kubernetes,
		}
		if r := c.Before; r != nil {
			j.Related = []jsonRelated{{r.File, r.Line, r.Column, r.Message}}
		}
		if c.HurtsClients {
			j.Clients = &jsonClients{c.Witness, c.OldWitness}
			j.Witness, j.OldWitness = nil, nil
		}
		if c.IsAccepted() {
			j.Accepted = &jsonReview{c.Review.File, c.Review.Line, c.Review.Reason}
		}
		return j
	})
	summary := jsonChangeSummary{CRDs: c.CRDs, Breaking: c.Count(diag.Breaking), Undecided: c.Count(diag.Undecided), Compatible: c.Count(diag.Compatible)}
	if c.IsReviewed {
		summary.Accepted = new(c.CountAccepted(diag.Breaking) + c.CountAccepted(diag.Undecided))
		err = cmp.Or(err, writeList(out, `, "stale": [`, c.Stale, func(s diag.StaleReview) jsonStaleReview {
			return jsonStaleReview{s.File, s.Line, s.Column, s.Rule, s.Message}
		}))
	}
	if t := c.Objects; t != nil {
		summary.Objects = &jsonObjectSummary{len(t.Broken), t.Unaffected, len(t.Invalid), t.Skipped}
		convert := func(o diag.BrokenObject) jsonBrokenObject {
			return jsonBrokenObject{o.File, o.Line, o.Column, o.APIVersion, o.Kind, o.Namespace, o.Name, o.Message, o.Rejected, o.Ratcheted}
		}
		err = cmp.Or(err, writeList(out, `, "objects": [`, t.Broken, convert), writeList(out, `, "invalidObjects": [`, t.Invalid, convert))
	}
	return cmp.Or(err, writeJSON(out, &bytes.Buffer{}, `, "summary": `, summary, "}\n"))
}

// writeList writes an opening, each item on a line, and the closing bracket.
func writeList[T, J any](out io.Writer, opening string, items []T, convert func(T) J) error {
	var buffer bytes.Buffer
	before, closing := opening+"\n", opening+"]"
	for _, item := range items {
		if err := writeJSON(out, &buffer, before, convert(item), ""); err != nil {
			return err
		}
		before, closing = ",\n", "\n]"
	}
	_, err := io.WriteString(out, closing)
	return err
}
