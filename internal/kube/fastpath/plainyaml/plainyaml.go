// Package plainyaml stands in for kubectl's parser on the YAML that manifests are commonly written in.
// That parser leaves 30 bytes of garbage for each byte of text, and the library here leaves none.
//
// The library reads YAML 1.2, and kubectl YAML 1.1. So only the structure is taken from it, and only
// where the two agree: no anchors, tags, merges, explicit keys or control characters, and no quotes over several lines.
// Only the command links it, since its interface is not yet stable.
package plainyaml

import (
	"strings"
	"sync"

	"github.com/go-openapi/go-yaml/ast"
	"github.com/go-openapi/go-yaml/parser"
	"github.com/go-openapi/go-yaml/token"

	"github.com/crdsmith/crdsmith/internal/kube/fastpath"
)

// These are well below the limits of kubectl's parser, and bound what a spare reader holds.
const (
	longestText = 64 << 10
	longestKey  = 256
	deepest     = 100
)

type reader struct {
	parser *parser.Parser
	source string // a copy of the text, which the values share

	depth, flowDepth int
	isDeclined       bool
}

var spareReaders = sync.Pool{New: func() any { return &reader{parser: parser.New()} }}

// Read returns what source.DecodeObject gives for the text, or declines with nil.
func Read(text []byte) map[string]any {
	if len(text) > longestText || !fastpath.PlainYAML.IsOn() || !isPlainText(text) {
		return nil
	}
	defer func() { _ = recover() }() // the library is young, and kubectl's parser can still answer
	r := spareReaders.Get().(*reader)
	r.source, r.isDeclined = string(text), false
	r.parser.ResetWithOptions(parser.WithOmitNodePaths())
	var object map[string]any
	if file, err := r.parser.Parse(text); err == nil && len(file.Docs) == 1 {
		if root, isMapping := file.Docs[0].Body.(*ast.MappingNode); isMapping && !root.IsFlowStyle {
			object = r.object(root)
		}
	}
	if r.isDeclined {
		object = nil
	}
	spareReaders.Put(r)
	return object
}

func (r *reader) decline(condition bool) { r.isDeclined = r.isDeclined || condition }

func (r *reader) value(node ast.Node) any {
	switch node := node.(type) {
	case *ast.MappingNode:
		return r.object(node)
	case *ast.SequenceNode:
		defer r.enter(node.IsFlowStyle)()
		items := make([]any, len(node.Values))
		for i := 0; i < len(items) && !r.isDeclined; i++ {
			items[i] = r.value(node.Values[i])
		}
		return items
	case *ast.LiteralNode:
		return strings.Clone(node.Value.Value)
	case *ast.StringNode, *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode, *ast.NullNode:
		return r.scalar(node.GetToken())
	}
	r.isDeclined = true
	return nil
}

func (r *reader) enter(isFlow bool) (leave func()) {
	depth, flowDepth := r.depth, r.flowDepth
	r.depth++
	if isFlow {
		r.flowDepth++
	}
	r.decline(r.depth > deepest)
	return func() { r.depth, r.flowDepth = depth, flowDepth }
}

func (r *reader) object(node *ast.MappingNode) map[string]any {
	defer r.enter(node.IsFlowStyle)()
	object := make(map[string]any, len(node.Values))
	for _, entry := range node.Values {
		key := r.key(entry.Key)
		if r.decline(!isOnOneLine(entry)); r.isDeclined {
			return nil
		}
		object[key] = r.value(entry.Value)
	}
	r.decline(len(object) != len(node.Values))
	return object
}

func (r *reader) key(node ast.Node) string {
	// Most keys are words, and need not be put into an interface and taken out again.
	if t := node.GetToken(); t.Type == token.StringType && node.Type() == ast.StringType && r.flowDepth == 0 && isPlainlyText(t.Value) {
		return r.textOf(t, 0)
	}
	key, isText := r.value(node).(string)
	r.decline(!isText)
	return key
}

// textOf returns a token's value, which must not point into the caller's text or the library's buffers.
func (r *reader) textOf(t *token.Token, quote int) string {
	if start := int(t.Position.Offset()) + quote; start >= 0 && start <= len(r.source) && strings.HasPrefix(r.source[start:], t.Value) {
		return r.source[start : start+len(t.Value)]
	}
	return strings.Clone(t.Value)
}

// isOnOneLine reports whether a key is followed by a colon as YAML 1.1 asks: soon, and on the same line.
func isOnOneLine(entry *ast.MappingValueNode) bool {
	key, colon := entry.Key.GetToken().Position, entry.Start
	return colon != nil && colon.Type == token.MappingValueType && colon.Position.Line == key.Line && colon.Position.Column-key.Column < longestKey
}

func (r *reader) scalar(t *token.Token) any {
	switch t.Type {
	case token.SingleQuoteType, token.DoubleQuoteType:
		r.decline(t.EndLine() != t.Position.Line) // the library folds some of their lines wrongly
		return r.textOf(t, len(`"`))
	case token.ImplicitNullType:
		r.decline(r.flowDepth > 0)
		return nil
	default:
		r.decline(t.Value == "" || t.Value == "<<" || r.flowDepth > 0 && (strings.ContainsAny(t.Value, ":?") || strings.HasPrefix(t.Value, "-")))
		return r.unquoted(r.textOf(t, 0))
	}
}
