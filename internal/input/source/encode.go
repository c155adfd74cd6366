package source

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"unicode"

	yaml3 "go.yaml.in/yaml/v3"
)

// EncodeYAML writes a JSON value as YAML from which kubectl reads the same value.
func EncodeYAML(value any) ([]byte, error) { return EncodeNode(ToNode(value)) }

// EncodeNode writes YAML in the layout that Kubernetes manifests have.
func EncodeNode(node *yaml3.Node) ([]byte, error) {
	var text bytes.Buffer
	encoder := yaml3.NewEncoder(&text)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if err := encoder.Encode(node); err != nil {
		return nil, err
	}
	err := encoder.Close()
	return text.Bytes(), err
}

// ToNode turns a JSON value into YAML nodes, with keys in order.
func ToNode(value any) *yaml3.Node {
	switch value := value.(type) {
	case map[string]any:
		node := &yaml3.Node{Kind: yaml3.MappingNode}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			node.Content = append(node.Content, ToNode(key), ToNode(value[key]))
		}
		return node
	case []any:
		node := &yaml3.Node{Kind: yaml3.SequenceNode}
		for _, item := range value {
			node.Content = append(node.Content, ToNode(item))
		}
		return node
	case string:
		node := &yaml3.Node{Kind: yaml3.ScalarNode, Tag: "!!str", Value: value}
		if needsQuotes(value) {
			node.Style = yaml3.DoubleQuotedStyle
		}
		return node
	}
	text, _ := json.Marshal(value) // decoded JSON values always encode
	return &yaml3.Node{Kind: yaml3.ScalarNode, Value: string(text)}
}

// needsQuotes covers what the encoder, which writes YAML 1.2, leaves bare
// although kubectl would read something else, or split the file there.
func needsQuotes(text string) bool {
	return text == "<<" || scalarName(text) != text || strings.TrimLeftFunc(text, unicode.IsSpace) != text ||
		strings.ContainsAny(text, "\u0085\u2028\u2029")
}
