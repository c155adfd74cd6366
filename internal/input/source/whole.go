package source

import (
	"bytes"
	"io"
	"regexp"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// A Whole is a file in memory, for commands that rewrite it.
type Whole struct {
	Raw  []byte // as on disk
	Text []byte // as UTF-8 without a byte order mark; chunks' offsets count in this

	encoding encoding.Encoding
	plain    bool // Text is Raw itself, which spares a large file its copies
}

// ReadWhole reads all of the file.
func (f *File) ReadWhole() (*Whole, error) {
	content, err := f.Open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	whole := &Whole{encoding: unicode.UTF8}
	whole.Raw, err = io.ReadAll(content)
	if err != nil {
		return nil, Unreadable(f.Name, err)
	}
	for mark, marked := range map[string]encoding.Encoding{
		"\xef\xbb\xbf": unicode.UTF8BOM,
		"\xff\xfe":     unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"\xfe\xff":     unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		if bytes.HasPrefix(whole.Raw, []byte(mark)) {
			whole.encoding = marked
		}
	}
	whole.plain = whole.encoding == unicode.UTF8 && utf8.Valid(whole.Raw)
	if whole.plain {
		whole.Text = slices.Clip(whole.Raw)
		return whole, nil
	}
	whole.Text, err = io.ReadAll(asText(bytes.NewReader(whole.Raw)))
	return whole, err
}

// Encode returns a new text in the file's encoding. It is not faithful if the
// file has bytes that are invalid in that encoding, since decoding lost them.
func (w *Whole) Encode(text []byte) (raw []byte, faithful bool) {
	if w.plain {
		return text, true
	}
	original, _ := w.encoding.NewEncoder().Bytes(w.Text) // Unicode encodings take any text
	raw, _ = w.encoding.NewEncoder().Bytes(text)
	return raw, bytes.Equal(original, w.Raw)
}

// ReadsAsItself reports whether a word needs no quotes to stay a string.
func ReadsAsItself(word string) bool {
	d, err := decodeYAML([]byte(word))
	return err == nil && d.value == word
}

// DecodeValue reads a chunk's text as kubectl does.
func DecodeValue(text []byte, format Format) (any, error) {
	d, err := decodeText(text, format == JSON)
	return d.value, err
}

var endMarker = regexp.MustCompile(`(?m)^\.\.\.(?:\s|$)`)

// DocumentEnd returns where a chunk's first YAML document ends.
func DocumentEnd(text string) int {
	if marker := endMarker.FindStringIndex(text); marker != nil {
		return marker[0]
	}
	return len(text)
}
