package suite

import (
	"encoding/json"
	"errors"
	"sync"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/crdsmith/crdsmith/internal/input/load"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
)

// patchedCRDs applies each patch to each CRD once, since the tests of a rule share theirs.
type patchedCRDs struct {
	definitions sync.Map // func() (*crd.Definition, error) by patchKey
}

type patchKey struct {
	original *crd.Definition
	patch    string
}

// apply returns the CRD as a JSON patch changes it.
func (p *patchedCRDs) apply(define load.Define, original *crd.Definition, operations []any) (*crd.Definition, error) {
	text, _ := json.Marshal(operations) // decoded JSON values always encode
	compute, _ := p.definitions.LoadOrStore(patchKey{original, string(text)}, sync.OnceValues(func() (*crd.Definition, error) {
		object, err := applyPatch(text, original.Doc.Object)
		if err != nil {
			return nil, err
		}
		doc := new(*original.Doc)
		doc.Object = object
		return define(doc), nil
	}))
	return compute.(func() (*crd.Definition, error))()
}

func applyPatch(text []byte, object map[string]any) (map[string]any, error) {
	patch, err := jsonpatch.DecodePatch(text)
	if err != nil {
		return nil, err
	}
	before, _ := json.Marshal(object)
	options := jsonpatch.NewApplyOptions()
	options.AccumulatedCopySizeLimit = int64(len(before))
	after, err := patch.ApplyWithOptions(before, options)
	if err != nil {
		return nil, err
	}
	value, err := source.DecodeValue(after, source.JSON)
	patched, isObject := value.(map[string]any)
	if err == nil && !isObject {
		err = errors.New("the result is no object")
	}
	return patched, err
}
