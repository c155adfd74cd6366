package lsp

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"github.com/crdsmith/crdsmith/internal/cost"
	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
	"github.com/crdsmith/crdsmith/internal/lsp/fields"
	"github.com/crdsmith/crdsmith/internal/lsp/outline"
	"github.com/crdsmith/crdsmith/internal/publish/facts"
)

// field returns the schema that a hover or a jump is about, or nil. For the kind, that is the whole object.
func (s *subject) field() *fields.Field {
	path := s.pathOf(s.Node)
	switch {
	case s.Place == outline.Below && (!s.Node.Step.IsIndex || s.Start == s.End):
		return nil
	case s.Place == outline.OnValue && (slices.Equal(path, diag.Keys("kind")) || slices.Equal(path, diag.Keys("apiVersion"))):
		return s.root
	}
	return s.root.At(path)
}

func (s *server) Hover(ctx context.Context, params *protocol.HoverParams) (*protocol.Hover, error) {
	sub, err := s.subjectAt(ctx, params.TextDocumentPositionParams)
	if sub == nil {
		return nil, err
	}
	p := &page{isMarkdown: s.abilities.markdown}
	if field := sub.field(); !sub.describeCost(ctx, p) && field != nil {
		sub.describe(p, field)
	}
	if len(p.paragraphs) == 0 {
		return nil, nil
	}
	return &protocol.Hover{Contents: p.content(), Range: new(sub.between(sub.Start, sub.End))}, nil
}

func (s *subject) describe(p *page, field *fields.Field) {
	name, isRequired := s.Node.Value, false
	if field != s.root {
		name = s.pathOf(s.Node).String()
		isRequired = slices.Contains(s.fieldOf(s.Node.Parent).Required, s.Node.Step.Key)
	}
	heading := p.code(name) + ": " + p.text(facts.TypeName(field.Props))
	if isRequired {
		heading += ", required"
	}
	p.add(heading)
	p.add(p.text(strings.TrimSpace(field.Description)))
	var written any
	if field.Version != nil {
		written, _ = field.InCRD.In(field.Version.Definition.Doc.Object)
	}
	checks := facts.Of(field.Props, written, "")
	if items := schema.ItemsOf(field.Props); items != nil {
		writtenItems, _ := diag.Keys(schema.Items).In(written)
		checks.Add(facts.Of(items, writtenItems, "each item: "))
	}
	var list []string
	for _, fact := range checks.Facts {
		line := "- " + p.text(fact.Label)
		for _, value := range fact.Values {
			line += " " + p.code(value)
		}
		list = append(list, line)
	}
	for _, rule := range checks.Rules {
		list = append(list, strings.TrimSpace("- "+rule.Scope+"rule "+p.code(rule.Rule)+" "+p.text(strings.Join(strings.Fields(rule.Message), " "))))
	}
	p.add(strings.Join(list, "\n"))
}

// describeCost reports whether the cursor is on a CEL expression of a CRD.
func (s *subject) describeCost(ctx context.Context, p *page) bool {
	path := s.pathOf(s.Node)
	if len(path) < 3 || path[len(path)-3].Key != schema.Validations || !(release.Target{s.view.Release()}).Has(release.Rules) {
		return false
	}
	file := source.Bytes(s.path, s.bytes[s.DocumentStart:s.DocumentEnd])
	costs, err := cost.Estimate(ctx, []*source.File{file}, release.Target{s.view.Release()})
	if err != nil {
		return false
	}
	share := func(e diag.Estimate) string {
		if e.IsOver() {
			return fmt.Sprintf("%d, which is over the limit of %d", e.Cost, e.Limit)
		}
		return fmt.Sprintf("%d, which is %.1f%% of the limit of %d", e.Cost, 100*e.Share(), e.Limit)
	}
	for _, version := range costs.Versions {
		for _, e := range version.Expressions {
			if !e.IsPriced || !slices.Equal(e.Path, path) {
				continue
			}
			p.add("Estimated cost on Kubernetes " + s.view.Release().String() + ": " + share(e.Estimate))
			var list []string
			for _, factor := range e.Factors {
				state := string(factor.State)
				if factor.Value != nil {
					state = fmt.Sprint(*factor.Value)
				}
				list = append(list, "- grows with the "+factor.Keyword+" of "+p.code(factor.Field)+", which is "+state)
			}
			p.add(strings.Join(list, "\n"))
			p.add(p.text(e.Help()))
			p.add("All rules of " + p.code(version.Version) + ": " + share(version.Total))
			return true
		}
	}
	return false
}

// Definition leads from a field to its schema in the CRD.
func (s *server) Definition(ctx context.Context, params *protocol.DefinitionParams) (protocol.DefinitionResult, error) {
	sub, err := s.subjectAt(ctx, params.TextDocumentPositionParams)
	if sub == nil {
		return protocol.LocationSlice{}, err
	}
	field := sub.field()
	if field == nil || field.Version == nil {
		return protocol.LocationSlice{}, nil
	}
	s.mutex.Lock()
	places := places{s, maps.Clone(s.documents), map[string]*text{}}
	s.mutex.Unlock()
	return protocol.LocationSlice{places.location(field.Version.Definition.Doc.Relate(field.InCRD, diag.AtKey, ""))}, nil
}
