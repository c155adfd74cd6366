package check

import (
	"context"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/cache"
	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/load"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

// The cache has two entries for a file or a rendered object. Its key leads to the questions that
// judging it asked. That key and today's answers lead to its results.

// These bound what is in memory at a time.
const (
	batchFiles = 512
	batchBytes = 4 << 20
	// mostKept bounds the results and findings that are kept of one file.
	mostKept = 10_000
)

// A memory is one run's view of the cache.
type memory struct {
	*facts
	settings cache.Key
}

// A slot is the place of some results in the cache.
type slot struct {
	table *cache.Table // nil if they are not to be kept
	key   cache.Key
	asked questionSet

	results []diag.Result
	isFound bool
	size    int
	// quotes says that a result shows values or lines, and mayShowSecret that these could be a Secret's.
	quotes, mayShowSecret bool
}

func (m *memory) slotOf(dir string, key cache.Key) *slot {
	s := &slot{table: m.run.store.Table(cache.KeyOf([]cache.Key{m.settings, cache.KeyOf(dir)})), mayShowSecret: m.run.holdsSecrets}
	s.key = cache.KeyOf(append([]cache.Key{key}, m.run.held.Keys...))
	questions, isKnown := cache.Get[[]question](s.table, s.key)
	if answers := m.ofAll(questions); isKnown && !answers.IsUnknown {
		s.results, s.isFound = cache.Get[[]diag.Result](s.table, s.keyOfResults(answers))
	}
	for _, q := range questions {
		if s.isFound && q.Topic == missingCRD {
			m.run.crds.NoteMissing(q.Group, q.Kind)
		}
	}
	return s
}

func (s *slot) keyOfResults(answers fact) cache.Key {
	return cache.KeyOf([][]cache.Key{{s.key}, answers.Keys})
}

// add takes a result before any format has seen it.
func (s *slot) add(result diag.Result) {
	s.size += 1 + len(result.Findings)
	hasCrashed := slices.ContainsFunc(result.Findings, func(f diag.Finding) bool { return f.Rule == diag.InternalError })
	s.quotes = s.quotes || len(result.Findings) > 0 || result.Stored != nil
	// A document that does not parse has no kind.
	s.mayShowSecret = s.mayShowSecret || isSecret(result.Kind) || result.Kind == "" && diag.FirstError(result.Findings) != nil
	if s.table == nil || s.size > mostKept || hasCrashed || s.quotes && s.mayShowSecret {
		s.table, s.results = nil, nil
		return
	}
	result.Findings = slices.Clone(result.Findings)
	s.results = append(s.results, result)
}

func isSecret(kind string) bool {
	return strings.EqualFold(kind, "Secret") || strings.EqualFold(kind, "SecretList")
}

// keep writes the results of a slot, if its keys cover them.
func (m *memory) keep(s *slot) {
	// A damaged CRD is reported only by a run that reads it.
	if s.table == nil || m.run.crds.IsDamaged() {
		return
	}
	for _, q := range m.run.askedByAdmission.sorted() {
		s.asked.note(q)
	}
	questions := s.asked.sorted()
	answers := m.ofAll(questions)
	pointsElsewhere := slices.ContainsFunc(s.results, func(r diag.Result) bool {
		return slices.ContainsFunc(r.Findings, func(f diag.Finding) bool { return f.Related != nil })
	})
	if answers.IsUnknown || pointsElsewhere && (answers.HasRendered || m.run.held.HasRendered) {
		return
	}
	cache.Put(s.table, s.key, questions)
	cache.Put(s.table, s.keyOfResults(answers), s.results)
}

// pin takes the digests of the inputs, before any is parsed.
func (c *Checker) pin(files []*source.File) {
	if c.store == nil {
		return
	}
	load.InParallel(len(files), func(i int) {
		if files[i].Size() <= int64(source.Sizes.Document) {
			files[i].Pin(c.store.Abandon)
		}
	})
}

// judgeFiles is the second pass, for files that the cache may know.
func (r *run) judgeFiles(ctx context.Context, files []*source.File, emit func(*diag.Result) error) error {
	for len(files) > 0 {
		batch := firstBatch(files)
		if err := r.judgeBatch(ctx, batch, emit); err != nil {
			return err
		}
		r.store.Release()
		for _, file := range batch {
			file.Forget()
		}
		files = files[len(batch):]
	}
	return nil
}

// firstBatch returns at least one file, and none twice.
func firstBatch(files []*source.File) []*source.File {
	var size int64
	isTaken := map[*source.File]bool{}
	for i, file := range files {
		if i == batchFiles || size > batchBytes || isTaken[file] {
			return files[:i]
		}
		size, isTaken[file] = size+file.Size(), true
	}
	return files
}

func (r *run) judgeBatch(ctx context.Context, files []*source.File, emit func(*diag.Result) error) error {
	slots := make([]*slot, len(files))
	load.InParallel(len(files), func(i int) {
		slots[i] = &slot{}
		if r.memory == nil {
			return
		}
		if key, isKnown := load.KeyOfFile(files[i]); isKnown {
			slots[i] = r.memory.slotOf(files[i].Dir(), key)
		}
	})
	var unknown []*source.File
	runs := map[*source.File]*run{}
	for i, file := range files {
		if !slots[i].isFound {
			unknown, runs[file] = append(unknown, file), r.noting(&slots[i].asked)
		}
	}
	// finishUpTo deals with the files before one, or with all that are left.
	next := 0
	finishUpTo := func(file *source.File) error {
		for ; next < len(files) && files[next] != file; next++ {
			s := slots[next]
			if !s.isFound && r.memory != nil {
				r.memory.keep(s)
			}
			for i := 0; s.isFound && i < len(s.results); i++ {
				if err := emit(&s.results[i]); err != nil {
					return err
				}
			}
			s.results = nil
		}
		return nil
	}
	err := r.judgeAll(ctx, unknown, func(doc *source.Document) *run { return runs[doc.Chunk.File] }, func(doc *source.Document, result *diag.Result) error {
		if err := finishUpTo(doc.Chunk.File); err != nil {
			return err
		}
		slots[next].add(*result)
		return emit(result)
	})
	if err != nil {
		return err
	}
	return finishUpTo(nil)
}

// judgeObject judges a rendered object. The cache keeps its result only if that has no finding,
// since a finding's place depends on all that its root reads.
func (r *run) judgeObject(ctx context.Context, doc *source.Document) diag.Result {
	s := &slot{}
	if r.memory != nil && doc.Rendered.Render != nil {
		s = r.memory.slotOf(doc.Rendered.Render.Root, keyOfDocument(doc))
	}
	if s.isFound && len(s.results) == 1 {
		s.results[0].Render = doc.Rendered.Render
		return s.results[0]
	}
	noted := r.noting(&s.asked)
	result := noted.judge(ctx, doc)
	if result.Update {
		result.OldFile = noted.oldFileOf(doc)
	}
	if r.memory != nil && len(result.Findings) == 0 && ctx.Err() == nil {
		s.add(result)
		r.memory.keep(s)
	}
	return result
}

// verdicts keeps which CRDs the newest release accepts, which is most of the work on one.
type verdicts struct{ store *cache.Store }

func (v verdicts) Valid(doc *source.Document, validate func() bool) bool {
	if v.store == nil {
		return validate()
	}
	table, key := v.store.Table(cache.KeyOf([]string{"verdicts", doc.Chunk.File.Dir()})), keyOfDocument(doc)
	if _, isValid := cache.Get[bool](table, key); isValid {
		return true
	}
	isValid := validate()
	if isValid {
		cache.Put(table, key, true)
	}
	return isValid
}
