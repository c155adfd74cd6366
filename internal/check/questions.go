package check

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
)

// Judging a document learns of other documents through the methods in this file, and in no other way.
// Each notes its question, so that the cache knows what a result depends on.

// A topic is a sort of question.
type topic int

const (
	crdsOfGroup topic = iota
	crdsOfKind
	fetchedOfKind
	oldByName
	previousByName
	sourceOfGroup
	// missingCRD has no answer. Asking it makes the run look for a damaged CRD.
	missingCRD
)

// A question has the fields that its topic needs.
type question struct {
	_                                   struct{} `cbor:",toarray"`
	Topic                               topic
	Group, Kind, Namespace, Name, Scope string
}

func (q question) key() objectKey { return objectKey{q.Group, q.Kind, q.Namespace, q.Name} }

func questionOn(t topic, key objectKey) question {
	return question{Topic: t, Group: key.group, Kind: key.kind, Namespace: key.namespace, Name: key.name}
}

// A questionSet is safe for concurrent use. A nil one notes nothing.
type questionSet struct {
	mutex sync.Mutex
	all   map[question]bool
}

func (s *questionSet) note(q question) {
	if s == nil {
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.all == nil {
		s.all = map[question]bool{}
	}
	s.all[q] = true
}

func (s *questionSet) sorted() []question {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.SortedFunc(maps.Keys(s.all), func(a, b question) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic),
			slices.Compare([]string{a.Group, a.Kind, a.Namespace, a.Name, a.Scope}, []string{b.Group, b.Kind, b.Namespace, b.Name, b.Scope}))
	})
}

// noting returns the same run, with its questions noted in a set.
func (r *run) noting(asked *questionSet) *run {
	noted := *r
	noted.asked = asked
	return &noted
}

// holding returns a set with at least the CRDs of the kind or, if that is "", of the group.
func (r *run) holding(group, kind string) *crd.Set {
	r.asked.note(question{Topic: crdsOfGroup, Group: group})
	return r.crds.Holding(group, kind)
}

// groupsOf returns the groups in which a CRD defines the kind.
func (r *run) groupsOf(kind string) []string {
	r.asked.note(question{Topic: crdsOfKind, Kind: kind})
	return r.crds.GroupsOf(kind)
}

// conflict returns a name that a CRD shares with another of the run or of the cluster, or nil.
func (r *run) conflict(definition *crd.Definition) *crd.Conflict {
	for _, group := range groupsNamedBy(definition.Doc) {
		r.asked.note(question{Topic: crdsOfGroup, Group: group})
	}
	conflict := r.crds.Conflict(definition)
	if conflict == nil && r.definition[definition.Doc] != nil {
		return r.keptOld.Conflict(definition)
	}
	return conflict
}

// groupsNamedBy returns a CRD's group, and that in its name if the two differ.
func groupsNamedBy(doc *source.Document) []string {
	_, inName, _ := strings.Cut(doc.Name(), ".")
	return slices.Compact([]string{(&crd.Definition{Doc: doc}).Group(), inName})
}

func (r *run) noteMissing(group, kind string) {
	r.asked.note(question{Topic: missingCRD, Group: group, Kind: kind})
	r.crds.NoteMissing(group, kind)
}

// fetchedFor returns the CRDs of downloads that may define an object's kind.
func (r *run) fetchedFor(doc *source.Document) []*crd.Definition {
	group, _ := doc.GroupVersion()
	r.asked.note(question{Topic: fetchedOfKind, Group: group, Kind: doc.Kind()})
	return r.fetched().find(doc)
}

// oldOf returns the object under Old that doc would replace, or nil. In a kind without namespaces, any namespace matches.
func (r *run) oldOf(doc *source.Document, namespaced bool) *source.Document {
	if len(r.old) == 0 {
		return nil
	}
	key := keyOf(doc, namespaced)
	r.asked.note(questionOn(oldByName, key))
	return r.old[key]
}

// previousOf returns the object of the earlier commit that doc would replace, or nil.
func (r *run) previousOf(doc *source.Document) *source.Document {
	p := r.options.Previous
	if p == nil {
		return nil
	}
	q := questionOn(previousByName, writtenKey(doc))
	q.Scope = p.scopeOf(doc)
	r.asked.note(q)
	return p.find(q.key(), q.Scope)
}

// isAuthored needs Options.IsAuthored.
func (r *run) isAuthored(group string) bool {
	r.asked.note(question{Topic: sourceOfGroup, Group: group})
	return r.options.IsAuthored(group)
}
