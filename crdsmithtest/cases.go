package crdsmithtest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/crdsmith/crdsmith"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/suite"
)

// A Case is one write of a Go object. T is a pointer to an API type, or a map.
// An object may lack its apiVersion, kind and name.
type Case[T any] struct {
	Name   string
	Object T
	// Old, if set, is what the cluster holds, and makes the write an update. It is not validated.
	Old T
	// Status sends the object to the status subresource.
	Status bool
	// Error is a part of the server's message, with one cause at most, since their order varies.
	// If it is empty, the write must be accepted.
	Error string
	// Expected, if set, is the object as a client reads it back, with its defaults.
	Expected T
}

// Cases runs each case as a subtest.
func Cases[T any](t *testing.T, checker *crdsmith.Checker, cases []Case[T]) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			t.Helper()
			if err := c.run(t.Context(), checker); err != nil {
				t.Error(err)
			}
		})
	}
}

func isSet[T any](value T) bool { return !reflect.ValueOf(&value).Elem().IsZero() }

func (c *Case[T]) run(ctx context.Context, checker *crdsmith.Checker) error {
	request := crdsmith.Request{Status: c.Status}
	var err error
	request.Object, err = named(c.Object)
	if err == nil && isSet(c.Old) {
		request.Old, err = named(c.Old)
	}
	if err != nil {
		return err
	}
	result, err := checker.Write(ctx, request)
	switch {
	case err != nil:
		return err
	case result.Verdict == crdsmith.Skipped, result.Verdict == crdsmith.Accepted && result.Partial:
		return fmt.Errorf("the object cannot be judged in full; a built-in kind needs Options.BuiltIn%s", notes(result))
	case result.Verdict == crdsmith.Rejected:
		return c.expectRefusal(result)
	case c.Error != "":
		return fmt.Errorf("the server accepts the object\n- expected: %s%s", c.Error, notes(result))
	case isSet(c.Expected):
		return c.expectStored(result.Stored)
	}
	return nil
}

func (c *Case[T]) expectRefusal(result crdsmith.Result) error {
	switch {
	case c.Error == "":
		return fmt.Errorf("the server refuses the object\n+ server:   %s%s", result.Refusal, notes(result))
	case !strings.Contains(result.Refusal, c.Error):
		return fmt.Errorf("the server refuses the object in other words\n- expected: %s\n+ server:   %s%s", c.Error, result.Refusal, notes(result))
	}
	return nil
}

// notes lists the findings, each with the rules behind it.
func notes(result crdsmith.Result) string {
	var text strings.Builder
	for _, f := range result.Findings {
		if f.Consequence {
			continue
		}
		fmt.Fprintf(&text, "\n%s: %s", f.Severity, f.Message)
		for _, related := range f.Related {
			fmt.Fprintf(&text, "\n  %s:%d: %s", related.File, related.Line, related.Message)
		}
	}
	return text.String()
}

// expectStored reads the stored object into the Go type first, since that writes some fields even when they are empty.
func (c *Case[T]) expectStored(stored map[string]any) error {
	var read T
	if err := convert(stored, &read); err != nil {
		return fmt.Errorf("a client cannot read the stored object: %w", err)
	}
	expected, expectedErr := toObject(c.Expected)
	actual, actualErr := toObject(read)
	if err := errors.Join(expectedErr, actualErr); err != nil {
		return err
	}
	for _, key := range []string{"apiVersion", "kind"} {
		if expected[key] == nil {
			delete(actual, key)
		}
	}
	lines, first := suite.Compare(expected, actual)
	if lines == nil {
		return nil
	}
	var text strings.Builder
	for _, line := range lines {
		fmt.Fprintf(&text, "\n%s %s", line.Side, line.Text)
	}
	return fmt.Errorf("the stored object differs from the expected one at %s\n--- expected\n+++ stored%s", first, text.String())
}

// named gives an object a name if it has none, in a copy of the same type.
func named[T any](value T) (crdsmith.Input, error) {
	object, err := toObject(value)
	if err != nil {
		return crdsmith.Input{}, err
	}
	metadata, _ := object["metadata"].(map[string]any)
	if metadata["name"] != nil || metadata["generateName"] != nil {
		return crdsmith.Object(value), nil
	}
	if metadata == nil {
		metadata = map[string]any{}
	}
	metadata["name"], object["metadata"] = "test", metadata
	var copied T
	err = convert(object, &copied)
	return crdsmith.Object(copied), err
}

func convert[T any](object map[string]any, target *T) error {
	data, err := json.Marshal(object)
	if err != nil {
		return err
	}
	return utiljson.Unmarshal(data, target)
}

func toObject[T any](value T) (map[string]any, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	decoded, err := source.DecodeValue(data, source.JSON)
	object, isObject := decoded.(map[string]any)
	if err == nil && !isObject {
		err = fmt.Errorf("a value of type %T is no object, or is nil", value)
	}
	return object, err
}
