package source

import (
	"slices"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// A Shortcut reads a large YAML text without parsing all of it.
type Shortcut struct {
	// Read gives what DecodeObject gives for a text without aliases, or declines with nil.
	Read func(text []byte) map[string]any
	// Narrow empties some values that are not on a path, in a text that Read has not declined.
	Narrow func(text []byte, path diag.Path) []byte
}

// Past these it costs less to parse a whole text once.
const (
	mostNarrowed  = 8
	leastToNarrow = 16 << 10
)

// A narrowed entry is one that was found in a narrow text.
type narrowed struct {
	path diag.Path
	entry
}

func (c *Chunk) value(shortcut *Shortcut) (decoded, error) {
	if shortcut != nil && !c.IsJSON && c.list == nil && !c.MayExpand() {
		text := c.Content()
		if object := shortcut.Read(text); object != nil {
			if len(text) >= leastToNarrow {
				c.index.shortcut.Store(shortcut)
			}
			return decoded{value: object}, nil
		}
	}
	return decodeText(c.Content(), c.IsJSON)
}

// findNarrow finds a key without keeping the nodes of the whole text, or declines.
func (c *Chunk) findNarrow(path diag.Path) (found entry, isFound bool) {
	x := &c.index
	shortcut := x.shortcut.Load()
	if shortcut == nil {
		return found, false
	}
	x.mutex.Lock()
	defer x.mutex.Unlock()
	if i := slices.IndexFunc(x.narrowed, func(n narrowed) bool { return slices.Equal(n.path, path) }); i >= 0 {
		return x.narrowed[i].entry, true
	}
	if len(x.narrowed) < mostNarrowed {
		found, isFound = (&Chunk{Text: shortcut.Narrow(c.Content(), path)}).find(path)
	}
	// Without a key, a place ends with the last value in it, which may have been emptied.
	if !isFound || found.key == nil {
		x.shortcut.Store(nil)
		return found, false
	}
	x.narrowed = append(x.narrowed, narrowed{slices.Clone(path), found})
	return found, true
}
