package example

import (
	"strings"

	"github.com/crdsmith/crdsmith/internal/prose"

	yaml3 "go.yaml.in/yaml/v3"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

const commentWidth = 100

// Manifest writes an object as YAML, with the version's descriptions as comments.
func Manifest(v *crd.Version, object map[string]any, remark string) ([]byte, error) {
	root := source.ToNode(object)
	var description string
	if s := v.Schema.Root; s != nil {
		description = s.Description
		describe(root, s, 0)
	}
	root.HeadComment = comment(remark+"\n\n"+description, 0)
	return source.EncodeNode(root)
}

func describe(node *yaml3.Node, s *schema.Props, depth int) {
	switch {
	case s == nil:
	case node.Kind == yaml3.SequenceNode:
		if len(node.Content) > 0 { // the other items would repeat the comments
			describe(node.Content[0], schema.ItemsOf(s), depth+1)
		}
	case node.Kind == yaml3.MappingNode:
		for i := 0; i < len(node.Content); i += 2 {
			key := node.Content[i]
			child, _ := schema.Child(s, diag.Step{Key: key.Value})
			// The generated descriptions of these are the same for every kind.
			isTypeMeta := depth == 0 && (key.Value == "apiVersion" || key.Value == "kind")
			if child == nil || isTypeMeta {
				continue
			}
			key.HeadComment = comment(child.Description+"\n"+choices(child), depth)
			describe(node.Content[i+1], child, depth+1)
		}
	}
}

func choices(s *schema.Props) string {
	if len(s.Enum) < 2 {
		return ""
	}
	values := make([]string, len(s.Enum))
	for i, value := range s.Enum {
		values[i] = prose.Value(value)
	}
	return "One of " + prose.List(values, "or") + "."
}

// comment wraps a text as a YAML comment. It escapes the characters that
// would end the comment, or that a terminal would interpret.
func comment(text string, depth int) string {
	var lines []string
	for line := range strings.Lines(strings.TrimSpace(text)) {
		words := strings.TrimSpace(line)
		indent := strings.Repeat(" ", strings.Index(line, words))
		if words == "" && len(lines) > 0 && strings.HasSuffix(lines[len(lines)-1], "#") {
			continue
		}
		for wrapped := range strings.SplitSeq(prose.Wrap(words, max(commentWidth-2*depth, commentWidth/2)), "\n") {
			lines = append(lines, strings.TrimSpace("# "+indent+prose.Printable(wrapped)))
		}
	}
	return strings.Join(lines, "\n")
}
