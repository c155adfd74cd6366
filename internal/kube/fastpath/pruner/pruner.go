// Package pruner drops unknown fields and nulls and fills in defaults, in one
// walk that copies only what it changes. Upstream takes a walk for each step,
// on a copy of the whole object. It takes over where an object embeds a resource.
package pruner

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/crdsmith/crdsmith/internal/kube/fastpath"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/schema"
)

// A Node is a structural schema, prepared as far as values have reached it.
// It is safe for concurrent use.
type Node struct {
	preserves, embedded, nullable bool
	allNullable                   bool
	defaultValue                  any
	listType                      string
	listKeys                      []string

	declared   map[string]schema.Props
	additional *apiextensions.JSONSchemaPropsOrBool
	itemSchema *schema.Props

	expand        sync.Once
	properties    map[string]*Node
	defaulted     []string
	values, items *Node
}

// Compile prepares a schema. With allNullable, nulls stay where they are.
func Compile(s *schema.Props, allNullable bool) *Node {
	if s == nil {
		return nil
	}
	n := &Node{
		preserves: schema.Preserves(s), embedded: s.XEmbeddedResource, nullable: s.Nullable || allNullable, allNullable: allNullable,
		listKeys: s.XListMapKeys, declared: s.Properties, additional: s.AdditionalProperties, itemSchema: schema.ItemsOf(s),
	}
	if s.Default != nil {
		n.defaultValue = *s.Default
	}
	if s.XListType != nil {
		n.listType = *s.XListType
	}
	return n
}

func (n *Node) expandChildren() {
	n.properties = make(map[string]*Node, len(n.declared))
	for name, property := range n.declared {
		n.properties[name] = Compile(&property, n.allNullable)
		if n.properties[name].defaultValue != nil {
			n.defaulted = append(n.defaulted, name)
		}
	}
	if n.additional != nil {
		n.values = Compile(n.additional.Schema, n.allNullable)
	}
	n.items = Compile(n.itemSchema, n.allNullable)
}

// A Result is an object as the server goes on to validate it.
type Result struct {
	// Object is a new map, but shares what is below it with the input and the
	// schema. Its metadata is untouched.
	Object map[string]any
	// Unknown holds the server's spelling of each dropped field, sorted.
	Unknown []string
	// MayRepeat is false if the items of every set and map list surely differ.
	MayRepeat bool
}

// Apply prunes and defaults a resource. It is not done if the object embeds another.
func (n *Node) Apply(object map[string]any) (result Result, done bool) {
	if n == nil || n.embedded || !fastpath.Pruner.IsOn() {
		return result, false
	}
	w := spareWalks.Get().(*walk)
	defer spareWalks.Put(w)
	*w = walk{path: w.path[:0]}
	pruned, changed := w.object(n, object, n.preserves)
	if !changed {
		pruned = maps.Clone(object)
	}
	w.Object = pruned
	slices.Sort(w.Unknown)
	return w.Result, !w.metEmbedded
}

var spareWalks = sync.Pool{New: func() any { return &walk{} }}

type walk struct {
	Result
	path diag.Path
	// inDefault counts the defaults that the walk is inside. Those keep their
	// nulls, and lose unknown fields silently.
	inDefault   int
	metEmbedded bool
}

// visit prunes a field or an item. A list that preserves passes that on to its items.
func (w *walk) visit(step diag.Step, n *Node, value any, preserves bool) (result any, changed bool) {
	if value == nil && n != nil && !n.nullable && n.defaultValue != nil {
		return w.visitDefault(step, n), true
	}
	if n == nil && preserves {
		return value, false
	}
	preserves = preserves || n != nil && n.preserves
	w.path = append(w.path, step)
	switch typed := value.(type) {
	case map[string]any:
		value, changed = w.object(n, typed, preserves)
	case []any:
		// Putting a slice into an interface allocates, so an unchanged one stays where it is.
		if list, differs := w.list(n, typed, preserves); differs {
			value, changed = list, true
		}
	}
	w.path = w.path[:len(w.path)-1]
	return value, changed
}

func (w *walk) visitDefault(step diag.Step, n *Node) any {
	w.inDefault++
	value, _ := w.visit(step, n, n.defaultValue, false)
	w.inDefault--
	return value
}

func (n *Node) dropsNull() bool { return n != nil && !n.nullable && n.defaultValue == nil }

// noSchema stands for a missing schema, which keeps no field.
var noSchema = &Node{}

func (w *walk) object(n *Node, object map[string]any, preserves bool) (result map[string]any, changed bool) {
	if n == nil {
		n = noSchema
	}
	if n.embedded {
		w.metEmbedded = true
		return object, false
	}
	n.expand.Do(n.expandChildren)
	result = object
	editable := func() map[string]any {
		if !changed {
			result, changed = maps.Clone(object), true
		}
		return result
	}
	for key, value := range object {
		child, declared := n.properties[key]
		if !declared {
			child = n.values
		}
		switch {
		case len(w.path) == 0 && (key == "apiVersion" || key == "kind" || key == "metadata"):
		case !declared && n.additional == nil:
			if !preserves {
				w.noteUnknown(key)
				delete(editable(), key)
			}
		case value == nil && child.dropsNull() && w.inDefault == 0:
			delete(editable(), key)
		default:
			if value, differs := w.visit(diag.Step{Key: key}, child, value, false); differs {
				editable()[key] = value
			}
		}
	}
	for _, key := range n.defaulted {
		if _, found := object[key]; !found {
			editable()[key] = w.visitDefault(diag.Step{Key: key}, n.properties[key])
		}
	}
	return result, changed
}

func (w *walk) list(n *Node, list []any, preserves bool) (result []any, changed bool) {
	if n == nil {
		n = noSchema
	}
	n.expand.Do(n.expandChildren)
	result = list
	for i, item := range list {
		if item, differs := w.visit(diag.Step{Index: i, IsIndex: true}, n.items, item, preserves); differs {
			if !changed {
				result, changed = slices.Clone(list), true
			}
			result[i] = item
		}
	}
	w.MayRepeat = w.MayRepeat || !n.surelyDiffer(result)
	return result, changed
}

func (w *walk) noteUnknown(key string) {
	if w.inDefault > 0 {
		return
	}
	var name strings.Builder
	for i, step := range w.path.Key(key) {
		switch {
		case step.IsIndex:
			name.WriteString("[" + strconv.Itoa(step.Index) + "]")
		case i > 0:
			name.WriteString("." + step.Key)
		default:
			name.WriteString(step.Key)
		}
	}
	w.Unknown = append(w.Unknown, name.String())
}
