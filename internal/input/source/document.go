package source

import (
	"runtime"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// A Document is one object that kubectl would send, or a failure to read one.
type Document struct {
	Chunk  *Chunk
	Object map[string]any // nil if there is no object to judge
	Root   any            // the chunk's value, which is Object or the List that holds it
	// Findings are faults and losses in reading the document.
	Findings []diag.Finding
	// EndsFile says that nothing after it in the file counts.
	EndsFile bool
	// Rendered is nil unless a tool made the object of other files.
	Rendered *Rendered

	prefix diag.Path // where the object lies in the chunk, if in a List
}

// FromObject returns a document for an object that has no text.
func FromObject(name string, object map[string]any) *Document {
	return &Document{Chunk: &Chunk{File: Bytes(name, nil), Line: 1, Column: 1}, Object: object}
}

var (
	namePath      = diag.Keys("metadata", "name")
	namespacePath = diag.Keys("metadata", "namespace")
)

// APIVersion returns the object's apiVersion, or "".
func (d *Document) APIVersion() string { return text(d.Object["apiVersion"]) }

// Kind returns the object's kind, or "".
func (d *Document) Kind() string { return text(d.Object["kind"]) }

// Name returns the object's name, or "".
func (d *Document) Name() string { return namePath.Text(d.Object) }

// Namespace returns the object's namespace, or "".
func (d *Document) Namespace() string { return namespacePath.Text(d.Object) }

// GroupVersion splits the object's apiVersion.
func (d *Document) GroupVersion() (group, version string) {
	if group, version, found := strings.Cut(d.APIVersion(), "/"); found {
		return group, version
	}
	return "", d.APIVersion()
}

// Result returns the verdict that the findings add up to, with each of them located.
func (d *Document) Result(findings []diag.Finding) diag.Result {
	result := diag.Result{
		File: d.Chunk.File.Name, Line: d.Line(), Template: d.Chunk.Template(),
		APIVersion: d.APIVersion(), Kind: d.Kind(), Namespace: d.Namespace(), Name: d.Name(),
		Verdict: diag.Accepted, Findings: d.blameStray(capFindings(slices.Clone(findings))),
	}
	if r := d.Rendered; r != nil {
		result.File, result.Line, result.Document, result.Render = r.File, r.Line, r.Document, r.Render
	}
	d.Place(result.Findings)
	switch {
	case diag.FirstError(findings) != nil:
		result.Verdict = diag.Rejected
	case d.Object == nil:
		result.Verdict = diag.Skipped
	}
	return result
}

func text(value any) string {
	s, _ := value.(string)
	return s
}

// Decode returns the chunk's documents: none if it is empty, and one for each
// item of a List.
func (c *Chunk) Decode() []*Document { return c.DecodeWith(nil) }

// DecodeWith is Decode with a shortcut, which may be nil.
func (c *Chunk) DecodeWith(shortcut *Shortcut) []*Document {
	documents, reason := c.decode(shortcut), c.File.Skip
	isRefused := len(documents) > 0 && diag.FirstError(documents[0].Findings) != nil
	if reason == nil && c.File.SkipIfRefused != nil && isRefused {
		reason = c.reasonToSkip()
	}
	if reason != nil {
		return []*Document{{Chunk: c, Findings: reason.Findings(), EndsFile: true}}
	}
	return documents
}

func (c *Chunk) decode(shortcut *Shortcut) []*Document {
	if c.fault != nil {
		return c.broken(*c.fault)
	}
	if c.weak != nil {
		content := c.recall()
		defer runtime.KeepAlive(content)
		if content.text == nil {
			return c.broken(diag.Errorf(diag.Syntax, nil, "this file was changed during the check").WithRepair("check again").At(diag.AtDocument))
		}
	}
	if c.isTooDense() {
		return c.broken(c.pastLimit("this document has more than %d lines, commas, colons and brackets, or more than %d colons and braces", maxMarks, maxKeyMarks).WithRepair("split it"))
	}
	if c.expandsTooFar() {
		return c.broken(c.pastLimit("aliases add more than %s to this document", c.File.sizeLimitText()).WithRepair("use fewer aliases"))
	}
	d, err := c.value(shortcut)
	if err != nil {
		return c.broken(c.explainSyntax(err))
	}
	var documents []*Document
	if c.list != nil {
		documents = c.flattenItem(d.value)
	} else if d.value != nil {
		documents = c.flatten(nil, d.value, nil)
	}
	for _, document := range documents {
		document.Root = d.value
	}
	if d.keysClash {
		c.reportDuplicates(documents)
	}
	if d.trailing {
		if len(documents) == 0 {
			documents = []*Document{{Chunk: c}}
		}
		last := documents[len(documents)-1]
		last.Findings = append(last.Findings, c.explainTrailing())
	}
	return documents
}

func (c *Chunk) broken(fault diag.Finding) []*Document {
	findings := []diag.Finding{fault}
	if c.more {
		unread := diag.Warningf(diag.LostContent, nil, "kubectl reads no further than this error, so the rest of the file was not checked").At(diag.AtDocument)
		if fault.Rule == diag.Limit {
			unread.Message = "the rest of the file was not checked"
		}
		unread.Line, unread.Column = fault.Line, fault.Column
		findings = append(findings, unread)
	}
	return []*Document{{Chunk: c, Findings: findings, EndsFile: true}}
}

// flatten appends the objects in value. Like kubectl, it takes anything with
// a top-level "items" for a list.
func (c *Chunk) flatten(documents []*Document, value any, prefix diag.Path) []*Document {
	document := &Document{Chunk: c, prefix: prefix}
	object, isObject := value.(map[string]any)
	if !isObject {
		document.Findings = []diag.Finding{notAnObject(value)}
		return append(documents, document)
	}
	document.Object = object
	document.Findings = checkTypeMeta(object)
	if document.Findings != nil {
		return append(documents, document)
	}
	rawItems, hasItems := object["items"]
	items, isList := rawItems.([]any)
	if !hasItems && document.Kind() == "List" && document.APIVersion() == "v1" {
		document.Findings = []diag.Finding{diag.Errorf(diag.Syntax, diag.Keys("items"), "this List has no items").WithRepair("put the objects under items")}
	}
	isItem := len(prefix) > 0 || c.list != nil
	if !hasItems || !isList && isItem {
		return append(documents, document)
	}
	itemKind, namedList := strings.CutSuffix(document.Kind(), "List")
	if !isList && rawItems != nil {
		document.Findings = []diag.Finding{diag.Errorf(diag.Syntax, diag.Keys("items"),
			"kubectl takes an object with a top-level items for a List, and this items is not a list")}
		return append(documents, document)
	}
	first := len(documents)
	for i, item := range items {
		// The items of a typed list, as the API returns it, go without their type.
		if !isItem {
			listType{document.APIVersion(), itemKind}.fill(item)
		}
		documents = c.flatten(documents, item, prefix.Key("items").Index(i))
	}
	if !namedList {
		lost := diag.Warningf(diag.LostContent, nil, "kubectl takes this %s for a List, because it has a top-level items, and sends only the items", document.Kind())
		lost.Position = document.Locate(diag.Keys("items"), diag.AtKey)
		if len(documents) == first {
			documents = append(documents, &Document{Chunk: c, prefix: prefix})
		}
		documents[first].Findings = append(documents[first].Findings, lost)
	}
	return documents
}
