package load

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/kube/celrules"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
)

// An Index knows the input files of a run without parsing them, and hands
// what it has parsed on to the Index of the next run. It is safe for concurrent use.
type Index struct {
	files  []*Indexed
	byName map[string]*Indexed
	run    int
}

// unusedRuns is for how many runs a file's CRDs stay parsed after their last use.
const unusedRuns = 100

// An Indexed is one state of an input file.
type Indexed struct {
	File  *source.File
	state fileState
	words wordSet
	// isMarked says that the text has one of the Index's marks.
	isMarked bool

	mutex    sync.Mutex
	definers *Definers // nil unless they are in use
	lastUse  int
	// kinds outlives definers, so that a file is not parsed twice to no purpose.
	kinds      []DefinedKind
	knowsKinds bool
	objects    map[string][]*source.Document // by topic
}

// A fileState is all that the documents of a file depend on.
type fileState struct {
	stamp                  source.Stamp
	skip                   source.Reason
	unrendered, mayBePatch bool
}

func stateOf(file *source.File, snapshot *source.Snapshot) fileState {
	state := fileState{stamp: snapshot.Stamp(file.Name), unrendered: file.Unrendered, mayBePatch: file.MayBePatch}
	if file.Skip != nil {
		state.skip = *file.Skip
	}
	return state
}

// Definers are the documents of a file that define kinds.
type Definers struct {
	// Chunks has the documents of each chunk with one of them.
	Chunks      map[source.ChunkID][]*source.Document
	Definitions map[*source.Document][]*crd.Definition
	inOrder     []*crd.Definition
}

// A DefinedKind is the names in a CRD.
type DefinedKind struct {
	Group, Kind, Name string
	Versions          []string // that are served
	claims            []string
}

// KindOf returns the names in a CRD.
func KindOf(d *crd.Definition) DefinedKind {
	kind := DefinedKind{Group: d.Group(), Kind: d.Kind(), Name: d.Doc.Name(), claims: d.Claims()}
	value, _ := diag.Keys("spec", "versions").In(d.Doc.Object)
	versions, _ := value.([]any)
	for _, version := range versions {
		if served, _ := diag.Keys("served").In(version); served == true {
			kind.Versions = append(kind.Versions, diag.Keys("name").Text(version))
		}
	}
	return kind
}

// DefinedBy returns the CRD that a document is, or those that Crossplane makes of it.
func DefinedBy(doc *source.Document, define Define) []*crd.Definition {
	if crd.Is(doc) {
		return []*crd.Definition{define(doc)}
	}
	return crd.FromXRD(doc, define)
}

// Next returns the Index of the next run, and reads only the files that have changed. x may be nil.
// Marked finds the files that have one of the marks, which must be the same in each call.
func (x *Index) Next(files []*source.File, snapshot *source.Snapshot, marks ...string) *Index {
	if x == nil {
		x = &Index{}
	}
	next := &Index{files: make([]*Indexed, len(files)), byName: make(map[string]*Indexed, len(files)), run: x.run + 1}
	inParallel(len(files), func() func(int) {
		var buffer bytes.Buffer
		return func(i int) {
			f, state := x.byName[files[i].Name], stateOf(files[i], snapshot)
			if f == nil || f.state != state {
				f = &Indexed{File: files[i], state: state, words: wordSet{}, objects: map[string][]*source.Document{}}
				f.read(&buffer, marks)
			}
			f.dropIfUnused(next.run)
			next.files[i] = f
		}
	})
	for _, f := range next.files {
		next.byName[f.File.Name] = f
	}
	return next
}

func (f *Indexed) read(buffer *bytes.Buffer, marks []string) {
	if f.File.Skip != nil {
		return
	}
	f.words, _ = wordsOfFile(f.File, buffer) // judging the file reports a failure
	f.isMarked = f.words == nil
	for word := range f.words {
		f.isMarked = f.isMarked || slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(word, mark) })
	}
	if f.isMarked || !f.words.mayHold("Namespace") {
		return
	}
	// The key of a label is no word.
	whole, err := f.File.ReadWhole()
	f.isMarked = err == nil && MayContain(&source.Chunk{Text: whole.Text}, marks...)
}

func (f *Indexed) dropIfUnused(run int) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if run-f.lastUse > unusedRuns {
		f.definers = nil
	}
}

func (f *Indexed) mayDefine() bool { return f.words.mayHold(crd.Kind) || f.words.mayHold(crd.XRDKind) }

// use returns the file's definers if it has a wanted kind, or else nil.
func (f *Indexed) use(run int, isWanted func(DefinedKind) bool) *Definers {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if !f.mayDefine() || f.knowsKinds && !slices.ContainsFunc(f.kinds, isWanted) {
		return nil
	}
	definers := f.definers
	if definers == nil {
		definers = parseDefiners(f.File)
		f.kinds, f.knowsKinds = nil, true
		for _, definition := range definers.inOrder {
			f.kinds = append(f.kinds, KindOf(definition))
		}
	}
	if !slices.ContainsFunc(f.kinds, isWanted) {
		return nil
	}
	f.definers, f.lastUse = definers, max(f.lastUse, run)
	return definers
}

// DefineApart returns a Define whose compiled rules are freed with its definitions.
func DefineApart() Define {
	compiler := &celrules.Compiler{}
	return func(doc *source.Document) *crd.Definition {
		return &crd.Definition{Doc: doc, Strictness: diag.Strict, Compiler: compiler}
	}
}

func parseDefiners(file *source.File) *Definers {
	d := &Definers{Chunks: map[source.ChunkID][]*source.Document{}, Definitions: map[*source.Document][]*crd.Definition{}}
	define := DefineApart()
	for chunk, err := range file.Chunks() {
		if err != nil || !MayContain(chunk, crd.Kind, crd.XRDKind) {
			continue
		}
		docs := chunk.Decode()
		for _, doc := range docs {
			if definitions := DefinedBy(doc, define); definitions != nil {
				d.Chunks[chunk.ID()], d.Definitions[doc], d.inOrder = docs, definitions, append(d.inOrder, definitions...)
			}
		}
	}
	return d
}

// File returns the input of a name, or nil, and its definers, or nil.
func (x *Index) File(name string) (*source.File, *Definers) {
	f := x.byName[name]
	if f == nil {
		return nil, nil
	}
	return f.File, f.use(x.run, func(DefinedKind) bool { return true })
}

// holds reports whether a CRD is written in one of the files.
func (x *Index) holds(d *crd.Definition) bool {
	f := x.byName[d.Doc.Chunk.File.Name]
	return f != nil && f.File == d.Doc.Chunk.File && !d.IsDerived()
}

// find returns at least the CRDs that a lookup is for.
func (x *Index) find(l lookup) []*crd.Definition {
	candidates := slices.DeleteFunc(slices.Clone(x.files), func(f *Indexed) bool {
		return !f.mayDefine() || !l.mayBeIn(f.words.mayHold) && (l.rivalsOf == nil || !f.words.mayHold(l.rivalsOf.Doc.Name()))
	})
	found := make([][]*crd.Definition, len(candidates))
	inParallel(len(candidates), func() func(int) {
		return func(i int) {
			if definers := candidates[i].use(x.run, l.isFor); definers != nil {
				found[i] = definers.inOrder
			}
		}
	})
	return slices.Concat(found...)
}

func (l lookup) isFor(k DefinedKind) bool {
	if l.rivalsOf != nil {
		isShared := func(claim string) bool { return slices.Contains(k.claims, claim) }
		return k.Name == l.rivalsOf.Doc.Name() || k.Group == l.group && slices.ContainsFunc(l.rivalsOf.Claims(), isShared)
	}
	return (l.group == "" || l.group == k.Group) && (l.kind == "" || l.kind == k.Kind) && (l.name == "" || l.name == k.Name)
}

// Kinds returns all that the files define. It parses each file once, and keeps only the names.
func (x *Index) Kinds() []DefinedKind {
	found := make([][]DefinedKind, len(x.files))
	inParallel(len(x.files), func() func(int) {
		return func(i int) {
			f := x.files[i]
			f.use(x.run, func(DefinedKind) bool { return false })
			f.mutex.Lock()
			defer f.mutex.Unlock()
			found[i] = f.kinds
		}
	})
	return slices.Concat(found...)
}

// Users names the files that may have objects of one of the kinds, and define none.
func (x *Index) Users(kinds []string) (names []string) {
	for _, f := range x.files {
		if slices.ContainsFunc(kinds, f.words.mayHold) && (f.words == nil || !f.mayDefine()) {
			names = append(names, f.File.Name)
		}
	}
	return names
}

// Objects returns the wanted objects of the files that have a mark or one of some kinds.
// Each file is searched once for the same kinds, so isWanted must depend on them alone.
func (x *Index) Objects(kinds []string, isWanted func(*source.Document) bool) (found []*source.Document) {
	topic := strings.Join(kinds, " ")
	for _, f := range x.files {
		if f.isMarked || slices.ContainsFunc(kinds, f.words.mayHold) {
			found = append(found, f.search(topic, isWanted)...)
		}
	}
	return found
}

func (f *Indexed) search(topic string, isWanted func(*source.Document) bool) []*source.Document {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	found, isKnown := f.objects[topic]
	if isKnown {
		return found
	}
	for chunk, err := range f.File.Chunks() {
		if err == nil {
			found = append(found, slices.DeleteFunc(chunk.Decode(), func(doc *source.Document) bool { return !isWanted(doc) })...)
		}
	}
	f.objects[topic] = found
	return found
}
