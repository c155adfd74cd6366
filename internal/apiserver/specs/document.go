package specs

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"

	openapiv2 "github.com/google/gnostic-models/openapiv2"
	openapiv3 "github.com/google/gnostic-models/openapiv3"
	"google.golang.org/protobuf/proto"

	"github.com/crdsmith/crdsmith/internal/publish/openapi"
)

// A document is one answer, in both its encodings.
type document struct {
	json     []byte
	hash     string // of the content
	revision string
	protobuf func() ([]byte, error)
}

func newDocument[T openapi.V2Document | openapi.V3Document](content T) (*document, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(content)
	return &document{json: text.Bytes(), hash: fmt.Sprintf("%X", sha256.Sum256(text.Bytes()))}, err
}

func v3Document(part *openapi.Part) (*document, error) {
	d, err := newDocument(part.V3())
	d.protobuf = sync.OnceValues(func() ([]byte, error) {
		parsed, err := openapiv3.ParseDocument(d.json)
		if err != nil {
			return nil, err
		}
		return proto.Marshal(parsed)
	})
	return d, err
}

func v2Document(part *openapi.Part) (*document, error) {
	d, err := newDocument(part.V2())
	d.protobuf = sync.OnceValues(func() ([]byte, error) { return v2Protobuf(part) })
	return d, err
}

// v2Protobuf converts one entry at a time, since gnostic needs some forty
// times a document's size to parse it. Encoded messages that follow each
// other decode as one, with their lists joined.
func v2Protobuf(whole *openapi.Part) ([]byte, error) {
	var encoded []byte
	for _, sectionOf := range []func(*openapi.Part) openapi.Section{
		func(p *openapi.Part) openapi.Section { return p.Paths },
		func(p *openapi.Part) openapi.Section { return p.Schemas },
		func(p *openapi.Part) openapi.Section { return p.Parameters },
	} {
		for _, name := range slices.Sorted(maps.Keys(sectionOf(whole))) {
			single := openapi.NewPart()
			sectionOf(single)[name] = sectionOf(whole)[name]
			text, err := json.Marshal(single.V2())
			if err != nil {
				return nil, err
			}
			parsed, err := openapiv2.ParseDocument(text)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			encoded, err = (proto.MarshalOptions{}).MarshalAppend(encoded, parsed)
			if err != nil {
				return nil, err
			}
		}
	}
	return encoded, nil
}

// revisionOf stands in a document's URL. Unlike a hash of the content, it is known before the document is built.
func revisionOf(sources []Source) string {
	hash := sha256.New()
	for _, source := range sources {
		fmt.Fprintln(hash, source.Revision)
	}
	return fmt.Sprintf("%X", hash.Sum(nil))
}

// document needs the mutex to be held. It returns nil for an unknown path.
func (p *Publisher) document(sources []Source, path string) (d *document, err error) {
	d = p.documents[path]
	if d != nil {
		return d, nil
	}
	whole := openapi.NewPart()
	for _, source := range sources {
		if part, err := source.Build(); err != nil {
			return nil, err
		} else if part != nil {
			whole.Add(part)
		}
	}
	switch {
	case path == "":
		d, err = v2Document(whole)
	case len(whole.Paths) == 0:
		return nil, nil
	default:
		d, err = v3Document(whole)
	}
	if err == nil {
		d.revision = revisionOf(sources)
		p.documents[path] = d
	}
	return d, err
}
