package accepted

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/input/edit"
	"github.com/crdsmith/crdsmith/internal/input/source"
)

const header = "# Changes that crdsmith diff lets pass. An entry counts once it has a reason.\nversion: %d\n"

// Extend returns the file's content with an entry for each change that needs
// one and has none, and how many it added. All other text stays as it is.
func (f *File) Extend(changes []diag.Change, reason string) (content []byte, added int, err error) {
	if f.doc == nil {
		started, err := f.withHeader()
		if err != nil {
			return nil, 0, err
		}
		f = started
	}
	entries := f.missingEntries(changes, reason)
	if len(entries) == 0 {
		return f.whole.Raw, 0, nil
	}
	text, err := f.textWith(entries)
	if err != nil {
		return nil, 0, err
	}
	content, err = f.encode(text)
	return content, len(entries), err
}

// withHeader returns the file with a version below the comments that it has.
func (f *File) withHeader() (*File, error) {
	addition := fmt.Appendf(nil, header, formatVersion)
	if len(f.whole.Text) > 0 && !bytes.HasSuffix(f.whole.Text, []byte("\n")) {
		addition = slices.Insert(addition, 0, '\n')
	}
	if bytes.Contains(f.whole.Text, []byte("\r\n")) {
		addition = bytes.ReplaceAll(addition, []byte("\n"), []byte("\r\n"))
	}
	content, err := f.encode(slices.Concat(f.whole.Text, addition))
	if err != nil {
		return nil, err
	}
	started, err := Read(source.Bytes(f.name, content))
	if err == nil && started.doc == nil {
		return nil, errors.New("no entry can follow its text; empty it")
	}
	return started, err
}

func (f *File) encode(text []byte) ([]byte, error) {
	content, isFaithful := f.whole.Encode(text)
	if !isFaithful {
		return nil, errors.New("it has bytes that are not valid in its encoding, and writing it would lose them")
	}
	return content, nil
}

// missingEntries returns JSON values, one for all the new places of a change.
// A new place never joins an entry, whose reason was given without it.
func (f *File) missingEntries(changes []diag.Change, reason string) (entries []any) {
	reviews := f.reviews()
	// Copies of one CRD have the same places.
	isListed := map[key]bool{}
	for _, group := range diag.GroupChanges(changes) {
		var places []any
		for _, c := range group {
			if k := keyOf(c); needsReview(c) && reviews[k] == nil && !isListed[k] {
				isListed[k] = true
				places = append(places, withoutEmpty(map[string]any{"crd": c.CRD, "version": c.Version, "field": c.Field}))
			}
		}
		if len(places) == 0 {
			continue
		}
		entry := map[string]any{"reason": reason, "rule": group[0].Rule, "places": places}
		if values := withoutEmpty(map[string]any{"from": group[0].From, "to": group[0].To}); len(values) > 0 {
			entry["change"] = values
		}
		entries = append(entries, entry)
	}
	return entries
}

func withoutEmpty(fields map[string]any) map[string]any {
	maps.DeleteFunc(fields, func(_ string, value any) bool { return value == "" })
	return fields
}

// textWith returns the file's text with more entries.
func (f *File) textWith(entries []any) ([]byte, error) {
	chunk := f.doc.Chunk
	// The editor needs a value that it may change.
	value, err := source.DecodeValue(chunk.Text, chunk.Format())
	if err != nil {
		return nil, err
	}
	root := value.(map[string]any) // Read found a version in it
	listed, _ := root["accepted"].([]any)
	editor, err := edit.Open(chunk, root)
	if err != nil {
		return nil, err
	}
	root["accepted"] = slices.Concat(listed, entries)
	text, err := editor.Text()
	if err != nil {
		return nil, err
	}
	// The reader adds a final line break that the file may lack.
	end := min(chunk.Offset+len(chunk.Text), len(f.whole.Text))
	return slices.Concat(f.whole.Text[:chunk.Offset], text, f.whole.Text[end:]), nil
}
