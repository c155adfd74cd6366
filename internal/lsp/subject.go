package lsp

import (
	"context"
	"slices"
	"strings"

	"go.lsp.dev/protocol"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"

	"github.com/crdsmith/crdsmith/internal/check"
	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/load"
	"github.com/crdsmith/crdsmith/internal/input/testsuite"
	"github.com/crdsmith/crdsmith/internal/lsp/fields"
	"github.com/crdsmith/crdsmith/internal/lsp/outline"
)

// A subject is the object that a cursor is in.
type subject struct {
	*document
	outline.Cursor
	view   *check.View
	object *outline.Node
	// root is nil if the kind is not known.
	root *fields.Field
	// isPart says that the object is a patch or part of a test, whose type may be named elsewhere.
	isPart bool
}

// subjectAt returns nil if the cursor is on nothing. Later messages are handled once it has the text.
func (s *server) subjectAt(ctx context.Context, at protocol.TextDocumentPositionParams) (*subject, error) {
	d := s.document(at.TextDocument.URI)
	letOthersRun(ctx)
	if d == nil || d.isGo() {
		return nil, nil
	}
	view, err := s.recentView(ctx)
	if view == nil || err != nil {
		return nil, err
	}
	offset := d.offset(at.Position)
	sub := &subject{document: d, Cursor: outline.At(d.bytes, offset), view: view}
	sub.object = sub.Root
	var implied check.Kind
	if holder := sub.holder(); holder != nil {
		implied, sub.object, sub.isPart = sub.impliedKind(holder), holder, true
		if sub.Place == outline.InText && sub.Node == holder {
			sub.Cursor = outline.Within(d.bytes, sub.Start, sub.End, offset)
			sub.object = sub.Root
		}
	} else if path := sub.Node.Path(); strings.HasSuffix(sub.Root.Text("kind"), "List") && len(path) >= 2 && path[0].Key == "items" {
		for sub.object = sub.Node; sub.object.Parent.Parent != sub.Root; {
			sub.object = sub.object.Parent
		}
	}
	if sub.Place == outline.Nowhere {
		return nil, nil
	}
	if kind := sub.object.Text("kind"); kind != "" {
		implied.Kind = kind
	}
	if apiVersion := sub.object.Text("apiVersion"); apiVersion != "" {
		implied.APIVersion = apiVersion
	}
	if implied.APIVersion == "" && implied.Kind != "" {
		implied.APIVersion = preferred(view.Kinds(), implied.Kind, "")
	}
	sub.root = sub.rootOf(implied)
	return sub, nil
}

// holder returns the node of an inline patch or of an object in a test suite that the cursor is in, or nil.
func (s *subject) holder() (outermost *outline.Node) {
	isSuite := s.Root.Child(testsuite.TestsKey) != nil && s.Root.Child(testsuite.CRDNameKey) != nil
	for n := s.Node; n.Parent != nil; n = n.Parent {
		isPatch := n == s.Node && s.Place == outline.InText && (n.Step.Key == "patch" || n.Parent.Step.Key == "patchesStrategicMerge")
		isTested := isSuite && slices.Contains([]string{testsuite.InitialKey, testsuite.UpdatedKey, testsuite.ExpectedKey}, n.Step.Key)
		if isPatch || isTested && (n != s.Node || s.Place != outline.OnKey) {
			outermost = n
		}
	}
	return outermost
}

// impliedKind returns what the target of a patch or the head of a suite says of an object.
func (s *subject) impliedKind(holder *outline.Node) check.Kind {
	if target := holder.Parent.Child("target"); target.Text("kind") != "" {
		return check.Kind{APIVersion: preferred(s.view.Kinds(), target.Text("kind"), target.Text("group")), Kind: target.Text("kind")}
	}
	name := s.Root.Text(testsuite.CRDNameKey)
	if name == "" {
		return check.Kind{}
	}
	definition := s.view.Named(name)
	if definition == nil {
		return check.Kind{}
	}
	kind := load.KindOf(definition)
	if named := s.Root.Text(testsuite.VersionKey); named != "" {
		kind.Versions = []string{named}
	}
	if len(kind.Versions) == 0 {
		return check.Kind{}
	}
	return check.Kind{APIVersion: kind.Group + "/" + slices.MaxFunc(kind.Versions, version.CompareKubeAwareVersionStrings), Kind: kind.Kind}
}

// preferred returns the apiVersion that kubectl would choose for a kind, in a group if that is not "". It returns "" for an unknown kind.
func preferred(kinds []check.Kind, kind, group string) (best string) {
	for _, k := range kinds {
		candidate := schema.FromAPIVersionAndKind(k.APIVersion, k.Kind)
		if k.Kind == kind && (group == "" || group == candidate.Group) && (best == "" || comparePreference(k.APIVersion, best) < 0) {
			best = k.APIVersion
		}
	}
	return best
}

// comparePreference puts stable and new versions first, and then the groups of Kubernetes itself.
func comparePreference(a, b string) int {
	x, y := schema.FromAPIVersionAndKind(a, ""), schema.FromAPIVersionAndKind(b, "")
	if order := version.CompareKubeAwareVersionStrings(y.Version, x.Version); order != 0 && x.Group == y.Group {
		return order
	}
	if order := strings.Count(x.Group, ".") - strings.Count(y.Group, "."); order != 0 {
		return order
	}
	return strings.Compare(x.Group, y.Group)
}

func (s *subject) rootOf(k check.Kind) *fields.Field {
	b, kind := s.view.Release().Behavior(), schema.FromAPIVersionAndKind(k.APIVersion, k.Kind)
	if root := fields.OfBuiltIn(b, k.APIVersion, k.Kind); root != nil {
		return root
	}
	if definition := s.view.Definition(kind.Group, kind.Kind); definition != nil {
		if served := definition.Served(b, kind.Version); served != nil {
			return fields.OfVersion(b, served)
		}
	}
	return nil
}

// pathOf leads from the object to one of its nodes.
func (s *subject) pathOf(node *outline.Node) diag.Path { return node.Path()[len(s.object.Path()):] }

// fieldOf returns the schema of a node, or nil.
func (s *subject) fieldOf(node *outline.Node) *fields.Field {
	if s.root == nil && s.mayBeObject() {
		return fields.AnyObject(s.view.Release().Behavior()).At(s.pathOf(node))
	}
	return s.root.At(s.pathOf(node))
}

// mayBeObject tells a manifest that is being started from other YAML.
func (s *subject) mayBeObject() bool {
	return len(s.object.Children) == 0 || s.object.Child("apiVersion") != nil || s.object.Child("kind") != nil
}
