package render

import (
	"io"
	"log"
	"log/slog"
	"os"
)

// isolate keeps the libraries' own warnings off the terminal, until its result is called.
// They name no line, and come in no fixed order.
func isolate() (restore func()) {
	logger, writer, stderr := slog.Default(), log.Writer(), os.Stderr
	slog.SetDefault(slog.New(slog.DiscardHandler))
	log.SetOutput(io.Discard)
	// kustomize writes to os.Stderr itself.
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err == nil {
		os.Stderr = null
	}
	return func() {
		os.Stderr = stderr
		_ = null.Close() // nothing was kept
		slog.SetDefault(logger)
		log.SetOutput(writer)
	}
}
