package lsp

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"github.com/crdsmith/crdsmith/internal/check"
	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/lsp/fields"
	"github.com/crdsmith/crdsmith/internal/lsp/outline"
	"github.com/crdsmith/crdsmith/internal/publish/facts"
	"github.com/crdsmith/crdsmith/internal/solver/example"
)

func (s *server) Completion(ctx context.Context, params *protocol.CompletionParams) (protocol.CompletionResult, error) {
	sub, err := s.subjectAt(ctx, params.TextDocumentPositionParams)
	list := &protocol.CompletionList{Items: []protocol.CompletionItem{}}
	if sub == nil {
		return list, err
	}
	// A space also starts completion, which is welcome only where a value starts.
	if isTriggered := params.Context.TriggerKind == protocol.CompletionTriggerKindTriggerCharacter; isTriggered && sub.Place != outline.OnValue {
		return list, nil
	}
	list.Items = append(list.Items, sub.completions()...)
	for i := range list.Items {
		list.Items[i].SortText.Set(fmt.Sprintf("%05d", i))
	}
	return list, nil
}

func (s *subject) completions() []protocol.CompletionItem {
	field := s.fieldOf(s.Node)
	switch path := s.pathOf(s.Node); {
	case s.Place == outline.OnKey:
		return s.keys(s.Node.Parent, s.fieldOf(s.Node.Parent), "")
	case s.Place == outline.OnValue && slices.Equal(path, diag.Keys("kind")):
		return s.kinds()
	case s.Place == outline.OnValue && slices.Equal(path, diag.Keys("apiVersion")):
		return s.apiVersions()
	case field == nil || s.Place == outline.InText:
		return nil
	case s.Place == outline.OnValue:
		return s.values(field)
	case field.Type == "array" && !s.InBrackets:
		return s.keys(&outline.Node{}, field.Child(diag.Step{IsIndex: true}), "- ")
	case s.Node.Step.IsIndex && field.Keys == nil:
		return s.values(field)
	}
	return append(s.example(), s.keys(s.Node, field, "")...)
}

// item returns one that replaces the token at the cursor.
func (s *subject) item(label string, kind protocol.CompletionItemKind, text string) protocol.CompletionItem {
	if s.Place == outline.OnValue && s.Start > 0 && s.bytes[s.Start-1] == ':' {
		text = " " + text
	}
	if bytes.HasPrefix(s.bytes[s.End:], []byte("#")) {
		text += " "
	}
	item := protocol.CompletionItem{Label: label, Kind: kind, TextEdit: &protocol.TextEdit{Range: s.between(s.Start, s.End), NewText: text}}
	if typed := s.bytes[s.Start:s.End]; bytes.IndexAny(typed, `"'`) == 0 {
		item.FilterText.Set(string(typed[0]) + label + string(typed[0]))
	}
	return item
}

// spell writes a JSON value so that kubectl reads it back.
func (s *subject) spell(value any) string {
	isJSON := bytes.HasPrefix(bytes.TrimSpace(s.bytes[s.DocumentStart:s.DocumentEnd]), []byte("{"))
	if text, isText := value.(string); isText && !isJSON && !strings.ContainsAny(text, ",[]{}") && source.ReadsAsItself(text) {
		return text
	}
	return facts.JSON(value)
}

// keys offers those that a node lacks, the required ones first. Each new key gets a prefix.
func (s *subject) keys(node *outline.Node, field *fields.Field, prefix string) (items []protocol.CompletionItem) {
	if field == nil {
		return nil
	}
	required := field.Required
	if node == s.object {
		required = slices.Concat([]string{"apiVersion", "kind", "metadata"}, required)
	}
	keys := slices.Clone(field.Keys)
	isOptional := func(key string) int { return max(0, -slices.Index(required, key)) }
	slices.SortStableFunc(keys, func(a, b string) int { return isOptional(a) - isOptional(b) })
	for _, key := range keys {
		child := field.Child(diag.Step{Key: key})
		if present := node.Child(key); child == nil || present != nil && (present != s.Node || s.Place != outline.OnKey) {
			continue
		}
		text := prefix + s.spell(key)
		if isNested := (child.Type == "object" || child.Type == "array") && !s.InBrackets; s.Place != outline.OnKey && isNested {
			text += ":"
		} else if s.Place != outline.OnKey {
			text += ": "
		}
		item := s.item(key, protocol.CompletionItemKindField, text)
		detail := facts.TypeName(child.Props)
		if slices.Contains(required, key) {
			detail += ", required"
		}
		item.Detail.Set(detail)
		if child.Description != "" {
			item.Documentation = protocol.String(child.Description)
		}
		items = append(items, item)
	}
	return items
}

func (s *subject) values(field *fields.Field) (items []protocol.CompletionItem) {
	var values []any
	for _, value := range field.Enum {
		values = append(values, value)
	}
	if values == nil && field.Type == "boolean" {
		values = []any{true, false}
	}
	if values == nil && field.Default != nil && field.Type != "object" && field.Type != "array" {
		values = []any{*field.Default}
	}
	for _, value := range values {
		label, _ := value.(string)
		item := s.item(cmp.Or(label, facts.JSON(value)), protocol.CompletionItemKindEnumMember, s.spell(value))
		if field.Default != nil && facts.JSON(*field.Default) == facts.JSON(value) {
			item.Detail.Set("default")
		}
		items = append(items, item)
	}
	return items
}

// sortedKinds returns those that pass a test, by kind and then by preference.
func (s *subject) sortedKinds(isWanted func(check.Kind) bool) []check.Kind {
	kinds := slices.DeleteFunc(s.view.Kinds(), func(k check.Kind) bool { return !isWanted(k) })
	slices.SortFunc(kinds, func(a, b check.Kind) int {
		return cmp.Or(strings.Compare(a.Kind, b.Kind), comparePreference(a.APIVersion, b.APIVersion))
	})
	return slices.Compact(kinds)
}

// kinds offers those of the object's apiVersion. Without one, it offers all, and each adds its own.
func (s *subject) kinds() (items []protocol.CompletionItem) {
	apiVersion := s.object.Text("apiVersion")
	for _, k := range s.sortedKinds(func(k check.Kind) bool { return apiVersion == "" || k.APIVersion == apiVersion }) {
		item := s.item(k.Kind, protocol.CompletionItemKindClass, s.spell(k.Kind))
		item.Detail.Set(k.APIVersion)
		if s.object.Child("apiVersion") == nil && !s.InBrackets {
			start, _ := s.lines.Bounds(s.lines.LineAt(s.Node.Start))
			line := "apiVersion: " + s.spell(k.APIVersion) + s.lineBreak() + strings.Repeat(" ", s.Node.Start-start)
			item.AdditionalTextEdits = []protocol.TextEdit{{Range: s.between(s.Node.Start, s.Node.Start), NewText: line}}
		}
		items = append(items, item)
	}
	return items
}

// apiVersions offers those of the object's kind, or all.
func (s *subject) apiVersions() (items []protocol.CompletionItem) {
	kind := s.object.Text("kind")
	var apiVersions []string
	for _, k := range s.sortedKinds(func(k check.Kind) bool { return kind == "" || k.Kind == kind }) {
		apiVersions = append(apiVersions, k.APIVersion)
	}
	slices.SortFunc(apiVersions, comparePreference)
	for _, apiVersion := range slices.Compact(apiVersions) {
		items = append(items, s.item(apiVersion, protocol.CompletionItemKindModule, s.spell(apiVersion)))
	}
	return items
}

// example offers the rest of a custom resource that has only its type.
func (s *subject) example() []protocol.CompletionItem {
	isNew := len(s.object.Children) == 2 && s.object.Child("apiVersion") != nil && s.object.Child("kind") != nil
	if !isNew || s.Node != s.Root || s.isPart || s.InBrackets || s.root == nil || s.root.Version == nil {
		return nil
	}
	object, _ := example.Minimal(s.root.Version)
	delete(object, "apiVersion")
	delete(object, "kind")
	text, err := source.EncodeYAML(object)
	if err != nil {
		return nil
	}
	item := s.item("example", protocol.CompletionItemKindSnippet, strings.ReplaceAll(strings.TrimSpace(string(text)), "\n", s.lineBreak()))
	item.Detail.Set("a minimal " + s.object.Text("kind"))
	item.Documentation, item.InsertTextMode = protocol.String(text), protocol.InsertTextModeAsIs
	return []protocol.CompletionItem{item}
}
