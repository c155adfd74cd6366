package cli

import (
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestProgressAppearsOnlyAfterTheDelayAndLeavesNoTrace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var screen strings.Builder
		p := showProgress(&screen, progressDelay)
		p.documents.Add(7)
		time.Sleep(progressDelay - time.Millisecond)
		_, _ = io.WriteString(p.around(&screen), "early\n")
		time.Sleep(2 * time.Millisecond)
		_, _ = io.WriteString(p.around(&screen), "late\n")
		time.Sleep(progressInterval)
		p.end()
		const line, erase = "\r\x1b[Kchecking... 7 documents", "\r\x1b[K"
		if want := "early\n" + line + erase + "late\n" + line + erase; screen.String() != want {
			t.Errorf("got %q, want %q", screen.String(), want)
		}
	})
}
