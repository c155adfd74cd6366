package suite

import (
	"cmp"
	"context"
	"maps"

	"github.com/crdsmith/crdsmith/internal/check"
	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/input/testsuite"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/release"
	"github.com/crdsmith/crdsmith/internal/kube/write"
)

// steps are the writes of one test on one release.
type steps struct {
	*trial
	behavior *release.Behavior
	// stored is the object after the last write that was accepted.
	stored *source.Document
	// last is the answer to lastWrite.
	last      *check.Answer
	lastWrite check.Write

	failure  *diag.TestFailure
	warnings []diag.Finding
	seen     sightings
}

// runOn sends what openshift/api's own runner sends, in the same order.
func (t *trial) runOn(ctx context.Context, b *release.Behavior) *steps {
	s := &steps{trial: t, behavior: b, seen: newSightings()}
	key := testsuite.InitialKey
	if t.Updated != nil {
		if s.failure = s.setUp(ctx); s.failure != nil {
			return s
		}
		key = testsuite.UpdatedKey
	}
	s.failure = s.test(ctx, key, cmp.Or(t.Updated, t.Initial))
	return s
}

// setUp stores the initial object of an update, with its status.
func (s *steps) setUp(ctx context.Context) *diag.TestFailure {
	definition := s.subject.definition
	if len(s.Patches) > 0 {
		if definition == nil {
			return s.fail(diag.SuiteLayout, diag.Keys(testsuite.PatchesKey), "this test patches the CRD, but the suite has no %s", testsuite.CRDNameKey)
		}
		var err error
		definition, err = s.set.patched.apply(s.set.Cluster.Define, definition, s.Patches)
		if err != nil {
			return s.fail(diag.SuiteLayout, diag.Keys(testsuite.PatchesKey), "the patch does not apply to the CRD: %v", err)
		}
	}
	doc, failure := s.complete(testsuite.InitialKey, s.Initial)
	if failure != nil {
		return failure
	}
	s.send(ctx, check.Write{Doc: doc, Definition: definition})
	if s.last.Refusal == nil && s.hasStatusWrite(doc) {
		s.send(ctx, check.Write{Doc: doc, Definition: definition, Status: true})
	}
	return s.expectAccepted(testsuite.InitialKey)
}

// test sends the object under test and then its status, and compares what is stored.
func (s *steps) test(ctx context.Context, key string, written *source.Document) *diag.TestFailure {
	doc, failure := s.complete(key, written)
	if failure != nil {
		return failure
	}
	s.send(ctx, check.Write{Doc: doc, Definition: s.subject.definition})
	if s.ExpectedError != "" {
		return s.expectRefused(ctx, testsuite.ExpectedErrorKey, s.ExpectedError)
	}
	if failure := cmp.Or(s.expectAccepted(key), s.expectWarning()); failure != nil {
		return failure
	}
	// A create drops the status, so a test of a create writes one only to see it refused.
	switch {
	case s.hasStatusWrite(doc) && (s.Updated != nil || s.ExpectedStatusError != ""):
		s.send(ctx, check.Write{Doc: doc, Definition: s.subject.definition, Status: true})
		if s.ExpectedStatusError != "" {
			return s.expectRefused(ctx, testsuite.ExpectedStatusErrorKey, s.ExpectedStatusError)
		}
		if failure := s.expectAccepted(key); failure != nil {
			return failure
		}
	case s.ExpectedStatusError != "":
		return s.failWithoutStatusWrite(key, doc)
	}
	return s.expectStored()
}

func (s *steps) hasStatusWrite(doc *source.Document) bool {
	return doc.Object["status"] != nil && s.last.Version != nil && s.last.Version.Subresources.Status != nil
}

// send updates the stored object, if there is one.
func (s *steps) send(ctx context.Context, w check.Write) {
	w.Old = s.stored
	s.last, s.lastWrite = s.set.Cluster.Write(ctx, s.behavior, w), w
	s.seen.noteValidations(s.last, s.Test)
	if isPatched := w.Definition != s.subject.definition; !isPatched {
		s.seen.noteRules(s.last)
	}
	if s.last.Stored != nil {
		s.stored = source.FromObject(w.Doc.Chunk.File.Name, s.last.Stored)
	}
}

// namePrefix is the generateName that openshift/api's runner gives every object.
const namePrefix = "test-"

// complete fills in what a test may leave out: the type, the name and the namespace.
func (s *steps) complete(key string, written *source.Document) (*source.Document, *diag.TestFailure) {
	doc := new(*written)
	doc.Object = maps.Clone(written.Object)
	if s.stored != nil && doc.Object["apiVersion"] == nil {
		doc.Object["apiVersion"] = s.stored.APIVersion()
	}
	setType(doc.Object, s.subject.definition, s.subject.version)
	if doc.APIVersion() == "" || doc.Kind() == "" {
		failure := s.fail(diag.SuiteLayout, diag.Keys(key), "%s needs an apiVersion and a kind", key)
		failure.Repair = "write them, or give the suite a crdName and a version"
		return nil, failure
	}
	if d := s.subject.definition; d != nil && s.stored == nil && doc.Kind() != d.Kind() {
		s.warn(diag.Keys(key), "this is a %s, so it does not test the suite's CRD, which defines %s", doc.Kind(), d.Kind())
	}
	metadata, isMap := doc.Object["metadata"].(map[string]any)
	if !isMap && doc.Object["metadata"] != nil {
		return doc, nil // the write says what is wrong
	}
	filled := map[string]any{}
	maps.Copy(filled, metadata)
	doc.Object["metadata"] = filled
	switch prefix, _ := filled["generateName"].(string); {
	case s.stored != nil:
		s.warnOfRenaming()
		filled["name"], filled["namespace"] = s.stored.Name(), s.stored.Namespace()
		if doc.Kind() != s.stored.Kind() {
			return nil, s.fail(diag.SuiteLayout, diag.Keys(key), "a %s cannot update a %s", doc.Kind(), s.stored.Kind())
		}
	case filled["name"] == nil || filled["name"] == "":
		prefix = cmp.Or(prefix, namePrefix)
		filled["name"], filled["generateName"] = write.GeneratedName(prefix), prefix
	}
	return doc, nil
}

// warnOfRenaming compares an updated object's identity with the one that the test gave the initial object.
func (s *steps) warnOfRenaming() {
	for _, key := range []string{"name", "namespace"} {
		path := diag.Keys("metadata", key)
		before, after := path.Text(s.Initial.Object), path.Text(s.Updated.Object)
		if before != "" && after != "" && before != after {
			s.warn(diag.Keys(testsuite.UpdatedKey), "an update cannot change the %s, so %q is sent as %q", key, after, before)
		}
	}
}

func (s *steps) warn(key diag.Path, format string, args ...any) {
	finding := s.fail(diag.SuiteLayout, key, format, args...).Finding
	finding.Severity = diag.Warning
	s.warnings = append(s.warnings, finding)
}

// setType gives an object the kind and apiVersion that it lacks, where the suite tells them.
func setType(object map[string]any, definition *crd.Definition, version string) {
	if definition == nil {
		return
	}
	if object["kind"] == nil {
		object["kind"] = definition.Kind()
	}
	if object["apiVersion"] == nil && version != "" {
		object["apiVersion"] = definition.Group() + "/" + version
	}
}
