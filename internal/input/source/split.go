package source

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/transform"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/servererr"
)

// kubectl looks at so many bytes to tell JSON from YAML.
const sniffSize = 4096

// Chunks splits the file as kubectl does. An error means that the file
// itself cannot be read; faults in its text come out of Chunk.Decode.
func (f *File) Chunks() iter.Seq2[*Chunk, error] { return f.chunks(wholeLists) }

// SmallestChunks is Chunks for a caller that parses only some of them. It
// splits a List of any size, and a syntax error in one item leaves the others readable.
func (f *File) SmallestChunks() iter.Seq2[*Chunk, error] { return f.chunks(separateItems) }

func (f *File) chunks(mode listMode) iter.Seq2[*Chunk, error] {
	return func(yield func(*Chunk, error) bool) {
		if f.Skip != nil {
			yield(&Chunk{File: f, Line: 1, Column: 1}, nil)
			return
		}
		content, err := f.Open()
		if err != nil {
			yield(nil, err)
			return
		}
		defer content.Close()
		b := spareBuffers.Get().(*buffers)
		defer spareBuffers.Put(b)
		if f.data != nil && len(f.data) <= b.raw.Size() {
			b.decoded, _, _ = transform.Append(textDecoder(), b.decoded[:0], f.data) // it replaces what is invalid
			b.text.Reset(bytes.NewReader(b.decoded))
		} else {
			b.raw.Reset(content)
			b.text.Reset(asText(b.raw))
		}
		s := splitter{file: f, mode: mode, reader: b.text, lines: &b.lines, line: 1, column: 1}
		if err := s.split(func(c *Chunk) bool {
			return c.yieldItems(mode, func(item *Chunk) bool { return yield(item, nil) })
		}); err != nil {
			yield(nil, Unreadable(f.Name, err))
		}
	}
}

// buffers are what reading a file takes. Most files are smaller than they are.
type buffers struct {
	raw, text      *bufio.Reader
	lines, decoded []byte
}

var spareBuffers = sync.Pool{New: func() any {
	return &buffers{raw: bufio.NewReaderSize(nil, 64<<10), text: bufio.NewReaderSize(nil, sniffSize)}
}}

// A splitter does what apimachinery's YAMLOrJSONDecoder does, and keeps the
// positions, which that one loses. The tests hold it to the original.
type splitter struct {
	file                 *File
	mode                 listMode
	reader               *bufio.Reader
	lines                *[]byte // where a YAML document is gathered
	line, column, offset int
}

func (s *splitter) split(yield func(*Chunk) bool) error {
	start, err := s.reader.Peek(sniffSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if utilyaml.IsJSONBuffer(start) {
		return s.splitJSON(yield)
	}
	return s.splitYAML(yield)
}

// take returns a chunk for the text at the current position, and moves past it.
func (s *splitter) take(text []byte) *Chunk {
	chunk := &Chunk{File: s.file, Text: text, Line: s.line, Column: s.column, Offset: s.offset}
	s.skip(text)
	return chunk
}

func (s *splitter) skip(text []byte) {
	s.offset += len(text)
	s.line, s.column = advance(s.line, s.column, text)
}

// advance returns the place after a text. A lone carriage return ends a line,
// as it does for the parser that gives the positions within a chunk.
func advance(line, column int, text []byte) (int, int) {
	lineEnds := bytes.Count(text, []byte("\n"))
	if returns := bytes.Count(text, []byte("\r")); returns > 0 {
		lineEnds += returns - bytes.Count(text, []byte("\r\n"))
	}
	if lineEnds == 0 {
		return line, column + utf8.RuneCount(text)
	}
	lastLine := text[bytes.LastIndexAny(text, "\r\n")+1:]
	return line + lineEnds, 1 + utf8.RuneCount(lastLine)
}

// A boundedTee keeps what a decoder reads, and stops it when one value has
// taken more than the limit.
type boundedTee struct {
	reader io.Reader
	unread *bytes.Buffer
	limit  int
}

func (t boundedTee) Read(p []byte) (int, error) {
	room := t.limit + 1 - t.unread.Len()
	if room <= 0 {
		return 0, errTooLarge
	}
	n, err := t.reader.Read(p[:min(len(p), room)])
	t.unread.Write(p[:n])
	return n, err
}

func (s *splitter) splitJSON(yield func(*Chunk) bool) error {
	var unread bytes.Buffer
	decoder := json.NewDecoder(boundedTee{s.reader, &unread, s.file.sizeLimit()})
	for count := 0; ; count++ {
		before := decoder.InputOffset()
		var value json.RawMessage
		err := decoder.Decode(&value)
		syntax, isSyntax := errors.AsType[*json.SyntaxError](err)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err == nil:
			s.take(unread.Next(int(decoder.InputOffset()-before) - len(value)))
			unread.Next(len(value))
			chunk := s.take(value)
			chunk.IsJSON = true
			if !yield(chunk) {
				return nil
			}
		case errors.Is(err, errTooLarge):
			s.skip(unread.Next(unread.Len() - len(bytes.TrimLeft(unread.Bytes(), whiteSpace))))
			if goOn, err := s.splitLarge(unread.Bytes(), JSON, yield); !goOn {
				return err
			}
			unread = bytes.Buffer{}
			decoder = json.NewDecoder(boundedTee{s.reader, &unread, s.file.sizeLimit()})
		case !isSyntax && !errors.Is(err, io.ErrUnexpectedEOF):
			return err
		case count <= 1: // YAML in flow style starts like JSON
			rest := unread.Bytes()
			blank := len(rest) - len(bytes.TrimLeft(rest, " \t\r"))
			if blank < len(rest) && rest[blank] == '\n' {
				blank++
			}
			s.take(unread.Next(blank))
			s.reader = bufio.NewReader(io.MultiReader(&unread, s.reader))
			return s.splitYAML(yield)
		default:
			yield(s.brokenJSON(unread.Bytes(), syntax))
			return nil
		}
	}
}

func (s *splitter) brokenJSON(text []byte, syntax *json.SyntaxError) *Chunk {
	chunk := s.take(text)
	reason, offset := "the last value is not closed", len(bytes.TrimSpace(text))
	// A decoder's offsets leave out white space between values, so ask again.
	if syntax != nil && errors.As(json.Unmarshal(text, new(json.RawMessage)), &syntax) {
		reason, offset = syntax.Error(), int(syntax.Offset)-1
		if fault, isLimit := chunk.explainLimit(servererr.ReadSyntax(syntax).Problem); isLimit {
			chunk.fault = &fault
			return chunk
		}
	}
	line, column := advance(chunk.Line, chunk.Column, text[:max(offset, 0)])
	fault := diag.Errorf(diag.Syntax, nil, "invalid JSON: %s", reason)
	fault.Position = chunk.position(line, column, 1)
	chunk.fault = &fault
	return chunk
}

var separator = []byte("---")

func (s *splitter) splitYAML(yield func(*Chunk) bool) error {
	text := (*s.lines)[:0]
	defer func() { *s.lines = text }()
	limit, afterList := s.file.sizeLimit(), false
	for {
		start := len(text)
		var err error
		text, err = s.appendLine(text)
		if err != nil {
			return err
		}
		line := text[start:]
		if len(line) == 0 {
			if start > 0 {
				yield(s.take(bytes.Clone(text)))
			}
			return nil
		}
		rest, isSeparator := bytes.CutPrefix(line, separator)
		if len(line) > limit || !isSeparator && len(text) > limit {
			if goOn, err := s.splitLarge(text, YAML, yield); !goOn {
				return err
			}
			text, afterList = nil, true
			continue
		}
		if !isSeparator {
			continue
		}
		rest = bytes.TrimSpace(rest)
		if len(rest) > 0 && rest[0] != '#' {
			s.take(text[:start])
			yield(s.brokenSeparator(bytes.Clone(line)))
			return nil
		}
		if start > 0 {
			chunk := s.take(bytes.Clone(text[:start]))
			chunk.more = true
			if !yield(chunk) {
				return nil
			}
		}
		if start > 0 || afterList {
			s.skip(line)
			text, afterList = text[:0], false
		}
	}
}

// appendLine appends the next line, or nothing at the end. As in kubectl, the
// last line gets a line break, which a block scalar then keeps. A line past
// the size limit is cut short.
func (s *splitter) appendLine(text []byte) ([]byte, error) {
	start := len(text)
	for {
		part, err := s.reader.ReadSlice('\n')
		text = append(text, part...)
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			if len(text)-start > s.file.sizeLimit() {
				return text, nil
			}
		case errors.Is(err, io.EOF) && len(text) > start:
			return append(text, '\n'), nil
		case errors.Is(err, io.EOF):
			return text, nil
		default:
			return text, err
		}
	}
}

func (s *splitter) brokenSeparator(line []byte) *Chunk {
	chunk := s.take(line)
	fault := diag.Errorf(diag.Syntax, nil, "kubectl allows only a comment after ---").
		WithRepair("put --- on a line of its own, and start the document on the next")
	if bytes.IndexByte(bytes.TrimSpace(line), '\r') >= 0 {
		fault.Message, fault.Repair = "kubectl does not take a lone carriage return for the end of a line", lineEndRepair
	}
	content := bytes.TrimLeft(line[len(separator):], " \t")
	fault.Position = chunk.position(chunk.Line, chunk.Column+len(line)-len(content), 1)
	chunk.fault = &fault
	return chunk
}
