package source

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestAChunkWithoutTextReadsItsFileAgain(t *testing.T) {
	path := filepath.Join(t.TempDir(), "large.yaml")
	text := "kind: Widget\nnote: " + strings.Repeat("a", leastToNarrow) + "\n"
	write := func(text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write(text)
	var light *Chunk
	for chunk, err := range (&File{Name: path}).Chunks() {
		if err != nil {
			t.Fatal(err)
		}
		light = chunk.WithoutText()
	}
	if light.Text != nil {
		t.Fatal("the chunk still holds its text")
	}

	runtime.GC()
	if got := light.Content(); string(got) != text {
		t.Errorf("got %d bytes, want the file's %d", len(got), len(text))
	}

	write(strings.Replace(text, "Widget", "Gadget", 1))
	runtime.GC()
	if got := light.Content(); len(got) > 0 {
		t.Errorf("got %.20q from a file that has changed, want nothing", got)
	}
}
