package write

import (
	"fmt"
	"slices"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// Apply is a form of kubectl apply. The zero value stands for a create, and for any form in an update.
type Apply string

// The forms.
const (
	ClientSide Apply = "client"
	ServerSide Apply = "server"
)

// ParseApply reads a form, which may be empty.
func ParseApply(text string) (Apply, error) {
	if apply := Apply(text); apply == "" || apply == ClientSide || apply == ServerSide {
		return apply, nil
	}
	return "", fmt.Errorf("unknown form %q: use client or server", text)
}

// formOf says which form fails on what a rule warns of.
var formOf = map[diag.Rule]Apply{diag.SizeClientApply: ClientSide, diag.ApplyNull: ServerSide, diag.ApplyDuplicate: ServerSide}

// Settle makes errors of the warnings about this form, and drops those about the other.
func (a Apply) Settle(object map[string]any, findings []diag.Finding) []diag.Finding {
	if a == "" {
		return findings
	}
	findings = slices.DeleteFunc(findings, func(f diag.Finding) bool { return formOf[f.Rule] != "" && formOf[f.Rule] != a })
	for i, f := range findings {
		if formOf[f.Rule] == a {
			findings[i].Severity = diag.Error
		}
	}
	managers := diag.Keys("metadata", "managedFields")
	if value, _ := managers.In(object); a == ServerSide && value != nil {
		findings = append(findings, diag.Errorf(diag.Metadata, managers, "server-side apply refuses an object with metadata.managedFields").At(diag.AtKey).WithRepair("remove it"))
	}
	prefix := diag.Keys("metadata", "generateName")
	if prefix.Text(object) != "" && diag.Keys("metadata", "name").Text(object) == "" {
		findings = append(findings, diag.Errorf(diag.Metadata, prefix, "kubectl apply needs metadata.name, and cannot use generateName").WithRepair("give the object a name"))
	}
	return findings
}

// WithoutNulls returns a copy of a JSON value without the keys whose value is null.
func WithoutNulls(value any) any {
	switch value := value.(type) {
	case map[string]any:
		kept := make(map[string]any, len(value))
		for key, child := range value {
			if child != nil {
				kept[key] = WithoutNulls(child)
			}
		}
		return kept
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = WithoutNulls(item)
		}
		return items
	}
	return value
}
