package lsp

import (
	"context"
	"maps"
	"slices"
	"time"

	"go.lsp.dev/protocol"

	"github.com/crdsmith/crdsmith/internal/check"
	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

// rounds are the checks of the workspace. Each edit cancels the one that runs, and asks for another.
// The server's mutex guards the fields.
type rounds struct {
	wake   chan struct{}
	cancel func()
	edited string // the path that is checked first

	// These count rounds: the last that was asked for, that has a view, and that has judged the open files.
	asked, viewed, judged int
	view                  *check.View
	// progress is closed and replaced when a count grows.
	progress chan struct{}
	failure  string // of the last round
}

func (r *rounds) start(edited string) {
	r.asked, r.edited = r.asked+1, edited
	if r.cancel != nil {
		r.cancel()
	}
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

// A round has the texts of one moment.
type round struct {
	*server
	number    int
	edited    string
	documents map[string]*document
}

func (s *server) checkInRounds() {
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-s.rounds.wake:
		}
		ctx, cancel := context.WithCancel(s.ctx)
		s.mutex.Lock()
		s.rounds.cancel = cancel
		r := round{s, s.rounds.asked, s.rounds.edited, maps.Clone(s.documents)}
		s.mutex.Unlock()
		maps.DeleteFunc(r.documents, func(_ string, d *document) bool { return d.isGo() || !d.uri.IsFile() })
		if err := unlessCrashed(func() error { return r.check(ctx) }); ctx.Err() == nil {
			r.end(err)
		}
		cancel()
	}
}

// check judges the edited file, then the other open ones, and then what depends on them.
func (r round) check(ctx context.Context) error {
	texts := map[string][]byte{}
	var open []string
	for _, path := range slices.Sorted(maps.Keys(r.documents)) {
		texts[path], open = r.documents[path].bytes, append(open, r.nameOf(path))
	}
	paths := open
	if r.hasFolder {
		paths = []string{"."}
	}
	view, err := r.workspace.Read(ctx, source.NewSnapshot(r.dir, texts), paths)
	if err != nil {
		return err
	}
	r.note(func(all *rounds) { all.view, all.viewed = view, r.number })

	var results []diag.Result
	judge := func(names []string, isComplete func(path string) bool) error {
		more, err := view.Judge(ctx, names)
		if err == nil {
			results = append(results, more...)
			r.publish(ctx, results, isComplete)
		}
		return err
	}
	if r.documents[r.edited] != nil {
		if err := judge([]string{r.nameOf(r.edited)}, func(path string) bool { return path == r.edited }); err != nil {
			return err
		}
	}
	if err := judge(open, func(path string) bool { return r.documents[path] != nil }); err != nil {
		return err
	}
	r.note(func(all *rounds) { all.judged = r.number })
	return judge(view.Dependents(open), func(string) bool { return true })
}

// end tells the user once why nothing can be checked, and withdraws the findings that may be wrong by now.
func (r round) end(err error) {
	failure, isNew := "", false
	if err != nil {
		failure = "crdsmith: " + err.Error()
		r.publish(r.ctx, nil, func(string) bool { return true })
	}
	r.note(func(all *rounds) {
		isNew = failure != all.failure
		all.failure, all.viewed, all.judged = failure, r.number, r.number
	})
	if isNew && err != nil {
		_ = r.client.ShowMessage(r.ctx, &protocol.ShowMessageParams{Type: protocol.MessageTypeError, Message: failure})
	}
}

func (s *server) note(change func(*rounds)) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	change(&s.rounds)
	close(s.rounds.progress)
	s.rounds.progress = make(chan struct{})
}

// await returns the newest view, which may be nil, once a condition holds or the context ends.
func (s *server) await(ctx context.Context, holds func(*rounds) bool) (*check.View, error) {
	for {
		s.mutex.Lock()
		isDone, view, progress := holds(&s.rounds), s.rounds.view, s.rounds.progress
		s.mutex.Unlock()
		if isDone {
			return view, nil
		}
		select {
		case <-progress:
		case <-ctx.Done():
			return view, ctx.Err()
		}
	}
}

// patience is how long a request for a schema waits for the last edit, before it takes the CRDs as they were.
const patience = 200 * time.Millisecond

// recentView returns nil if the workspace cannot be read.
func (s *server) recentView(ctx context.Context) (*check.View, error) {
	brief, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_, _ = s.await(brief, func(r *rounds) bool { return r.viewed == r.asked })
	return s.await(ctx, func(r *rounds) bool { return r.view != nil || r.viewed == r.asked })
}
