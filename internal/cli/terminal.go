package cli

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/term"
)

func isTerminal(w io.Writer) bool {
	file, isFile := w.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// wantsColor follows https://no-color.org.
func wantsColor(w io.Writer) bool { return isTerminal(w) && os.Getenv("NO_COLOR") == "" }

// buffered returns a writer that buffers output, unless it goes to a terminal.
func buffered(w io.Writer) (_ io.Writer, flush func() error) {
	if isTerminal(w) {
		return w, func() error { return nil }
	}
	buffer := bufio.NewWriterSize(w, 64<<10)
	return buffer, buffer.Flush
}

const (
	progressDelay    = time.Second
	progressInterval = 100 * time.Millisecond
)

// A progress is a line that says how far a long run has come.
type progress struct {
	out       io.Writer
	documents atomic.Int64

	mutex   sync.Mutex
	visible bool
	stop    chan struct{}
	drawing sync.WaitGroup
}

// showProgress draws on out from the delay on, until the progress is ended.
func showProgress(out io.Writer, delay time.Duration) *progress {
	p := &progress{out: out, stop: make(chan struct{})}
	p.drawing.Go(func() {
		for wait := delay; ; wait = progressInterval {
			select {
			case <-p.stop:
				return
			case <-time.After(wait):
				p.draw()
			}
		}
	})
	return p
}

func (p *progress) draw() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	text := "reading CRDs..."
	if count := p.documents.Load(); count > 0 {
		text = fmt.Sprintf("checking... %d documents", count)
	}
	fmt.Fprint(p.out, "\r\x1b[K"+text)
	p.visible = true
}

// erase needs the mutex to be held.
func (p *progress) erase() {
	if p.visible {
		fmt.Fprint(p.out, "\r\x1b[K")
		p.visible = false
	}
}

func (p *progress) end() {
	close(p.stop)
	p.drawing.Wait()
	p.erase()
}

// around returns a writer that takes the line off the screen before it writes.
func (p *progress) around(w io.Writer) io.Writer {
	return writerFunc(func(data []byte) (int, error) {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.erase()
		return w.Write(data)
	})
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }
