package kustomize

import (
	"path"
	"reflect"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/render/trace"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/explain"
	"github.com/crdsmith/crdsmith/internal/kube/shape"
)

// read fills a layer from its kustomization, and reports whether its entries can be followed.
func (p *Plan) read(l *layer, at source.Origin) bool {
	names := filesIn(p.View, l.dir)
	switch {
	case len(names) == 0 && len(p.View.List(l.dir)) == 0:
		p.fail(trace.Skipf(placeOf(at), "%s is empty, as a submodule is before it is checked out", p.View.Name(l.dir)))
		return false
	case len(names) == 0:
		p.fail(trace.Errorf(placeOf(at), "%s has no kustomization.yaml", p.View.Name(l.dir)).WithRepair("add one, or name the files in it"))
		return false
	case len(names) > 1:
		p.fail(trace.Errorf(placeOf(at), "%s has both %s and %s", p.View.Name(l.dir), path.Base(names[0]), path.Base(names[1])).WithRepair("remove one"))
		return false
	}
	file, err := p.View.File(names[0])
	if err != nil {
		p.fail(trace.Unreadable(placeOf(at), p.View.Name(names[0]), err))
		return false
	}
	p.output.Files = append(p.output.Files, file.InTree)
	values, fault := trace.Read(file)
	if fault != nil {
		p.fail(*fault)
		// Any file beside it may be a patch, which would fail if it were judged alone.
		for _, entry := range p.View.List(l.dir) {
			if !entry.IsDir {
				p.output.Files = append(p.output.Files, entry.InTree)
			}
		}
		return false
	}
	l.value = trace.New(nil, trace.Fixed(file.Start))
	if len(values) > 0 {
		l.value = values[0]
	}
	var typed types.Kustomization
	if err := typed.Unmarshal(mustJSON(l.value.Data)); err != nil {
		// The rest is still read, to learn which files feed this root.
		p.fail(explainUndecodable(l.value, err))
	}
	l.value = withKnownCase(l.value)
	l.header = types.Kustomization{TypeMeta: typed.TypeMeta}
	if typed.CheckEmpty() != nil && l.edits == nil && !p.Unrestricted {
		p.fail(trace.Errorf(file.Start(), "this kustomization is empty, which kustomize refuses").WithRepair("add resources: []"))
	}
	if faults := typed.EnforceFields(); len(faults) > 0 {
		key := "apiVersion"
		if typed.Kind != "" && typed.Kind != types.KustomizationKind && typed.Kind != types.ComponentKind {
			key = "kind"
		}
		p.fail(trace.Errorf(l.value.Get(key).Trail(), "kustomize refuses this file: %s", faults[0]))
	}
	return true
}

var outline = shape.Of(reflect.TypeFor[types.Kustomization]())

// explainUndecodable finds the key or value that kustomize stops at.
func explainUndecodable(value trace.Value, err error) diag.Finding {
	doc := value.Trail().Doc
	doc = &source.Document{Chunk: doc.Chunk, Object: value.Map()}
	faults := outline.Check(doc, nil, value.Data)
	for _, unknown := range faults.Unknown {
		finding, meant := explain.Unknown(doc, outline, unknown)
		// kustomize ignores the case of a key.
		if !strings.EqualFold(meant.String(), unknown.String()) {
			finding.Message += " of a kustomization"
			return *trace.InFile(doc, finding)
		}
	}
	for _, finding := range faults.Undecodable {
		return *trace.InFile(doc, finding)
	}
	return trace.Errorf(value.Trail().WithoutLine(), "kustomize refuses this file: %v", err)
}

// withKnownCase spells the top-level keys as the rest of this package does.
func withKnownCase(value trace.Value) trace.Value {
	data, written := map[string]any{}, map[string]string{}
	for key, child := range value.Map() {
		known := key
		for _, field := range outline.Fields() {
			if strings.EqualFold(field, key) {
				known = field
			}
		}
		data[known], written[known] = child, key
	}
	return trace.New(data, renamed{value, written})
}

type renamed struct {
	value   trace.Value
	written map[string]string
}

func (r renamed) Trace(q source.Query) source.Trail {
	if len(q.Path) > 0 && r.written[q.Path[0].Key] != "" {
		q.Path = diag.Keys(r.written[q.Path[0].Key]).Join(q.Path[1:])
	}
	return r.value.Trace(q)
}
