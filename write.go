package crdsmith

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"

	"github.com/crdsmith/crdsmith/internal/check"
	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

// Object is a Go value as encoding/json writes it now, such as a typed
// resource or a map. In a [Request], a typed value may lack its apiVersion and
// kind: its type then has the kind's name, and its package the version's.
func Object(value any) Input {
	data, err := json.Marshal(value)
	return Input{file: source.Bytes(fmt.Sprintf("%T", value), data), typed: &typedValue{reflect.TypeOf(value), err}}
}

type typedValue struct {
	goType reflect.Type
	// err says why the value cannot be encoded.
	err error
}

// A Request is one write. Each of its inputs holds one object.
type Request struct {
	Object Input
	// Old, if set, is what the cluster holds, and makes the write an update.
	// It is not validated, as a stored object may predate a rule.
	Old Input
	// Status sends the object to the status subresource, which takes only its
	// status. Without Old, the object is created first.
	Status bool
}

// Write answers one request, so that one Checker serves any number of creates,
// updates and status writes. It ignores [Options.Old], and always sets
// [Result.Stored] for an accepted object.
//
// Faults in the object are the result. An error means that an input cannot be
// read, or does not hold exactly one object.
func (c *Checker) Write(ctx context.Context, request Request) (Result, error) {
	cluster, err := c.writes.get()
	if err != nil {
		return Result{}, err
	}
	w := check.Write{Status: request.Status}
	w.Doc, err = only(cluster, request.Object)
	if err != nil {
		return Result{}, fmt.Errorf("the object: %w", err)
	}
	if diag.FirstError(w.Doc.Findings) != nil {
		return newResult(new(w.Doc.Result(w.Doc.Findings))), nil
	}
	if request.Old != (Input{}) {
		w.Old, err = onlyOld(cluster, request.Old, w.Doc)
		if err != nil {
			return Result{}, fmt.Errorf("the old object: %w", err)
		}
	}
	internal, answer := cluster.Result(ctx, w)
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	result := newResult(&internal)
	if answer.Refusal != nil {
		result.Refusal = answer.Refusal.String()
	}
	return result, nil
}

func onlyOld(cluster *check.Cluster, input Input, sent *source.Document) (*source.Document, error) {
	old, err := only(cluster, input)
	if err != nil {
		return nil, err
	}
	if fault := diag.FirstError(old.Findings); fault != nil {
		return nil, errors.New(fault.Sentence())
	}
	if old.Kind() != sent.Kind() {
		return nil, fmt.Errorf("a %s cannot update a %s", sent.Kind(), old.Kind())
	}
	return old, nil
}

// only returns the one document of an input.
func only(cluster *check.Cluster, input Input) (*source.Document, error) {
	if input == (Input{}) {
		return nil, errors.New("it is missing")
	}
	files, err := find([]Input{input})
	if err != nil {
		return nil, err
	}
	var docs []*source.Document
	for _, file := range files {
		for chunk, err := range file.Chunks() {
			if err != nil {
				return nil, err
			}
			docs = append(docs, chunk.Decode()...)
		}
	}
	if len(docs) != 1 {
		return nil, fmt.Errorf("the input holds %d documents, and a request takes one", len(docs))
	}
	doc := docs[0]
	if doc.Object == nil && diag.FirstError(doc.Findings) == nil {
		return nil, errors.New("the input holds no object")
	}
	if input.typed == nil || input.typed.goType.Kind() == reflect.Map || doc.Object == nil || doc.APIVersion()+doc.Kind() != "" {
		return doc, nil
	}
	object := maps.Clone(doc.Object)
	object["apiVersion"], object["kind"], err = cluster.Identify(input.typed.goType)
	return doc.Part(nil, object), err
}
