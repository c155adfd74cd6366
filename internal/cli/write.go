package cli

import (
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/crdsmith/crdsmith/internal/atomicfile"
)

// writeFiles writes all the files below dir, or none.
func writeFiles(ctx context.Context, dir string, files map[string][]byte) error {
	return holdingSignals(ctx, func(ctx context.Context) error { return atomicfile.WriteTree(ctx, dir, files) })
}

// holdingSignals lets write finish or clean up before a signal ends the
// command. The signal cancels write's context, and sets the exit status as a shell would.
func holdingSignals(ctx context.Context, write func(context.Context) error) error {
	stops := []os.Signal{syscall.SIGTERM, syscall.SIGQUIT}
	for _, stop := range []os.Signal{os.Interrupt, syscall.SIGHUP} {
		if !signal.Ignored(stop) { // as in a background job, or under nohup
			stops = append(stops, stop)
		}
	}
	received := make(chan os.Signal, 1)
	signal.Notify(received, stops...)
	ctx, cancel := signal.NotifyContext(ctx, stops...)
	err := write(ctx)
	cancel()
	signal.Stop(received)
	select {
	case stop := <-received:
		return exitStatus(128 + int(stop.(syscall.Signal)))
	default:
		return err
	}
}

// bestEffort returns a writer for remarks whose loss must not stop the work.
// From then on, a closed pipe does not end the process.
func bestEffort(w io.Writer) io.Writer {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return writerFunc(func(data []byte) (int, error) {
		_, _ = w.Write(data)
		return len(data), nil
	})
}
