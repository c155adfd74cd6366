package source

import (
	"bytes"
	"errors"
	"io"
	"regexp"
)

// The scanners here move past one document, hand over the text of each of its
// top-level items, and return the envelope: all the other text. They only find
// where to cut, and leave syntax errors to the parser.

const whiteSpace = " \t\r\n"

var itemsKey = regexp.MustCompile(`^items:(?:[ \t]+(?:#.*)?)?\r?\n$`)

func (s *splitter) scanItems(format Format, yield func(*Chunk) bool) (envelope []byte, err error) {
	if format == JSON {
		return s.scanJSONItems(yield)
	}
	return s.scanYAMLItems(yield)
}

func (s *splitter) scanYAMLItems(yield func(*Chunk) bool) (envelope []byte, err error) {
	const (
		before = iota
		opened
		inside
		after
	)
	state, dashIndent := before, 0
	var line, item []byte
	var nested nesting
	for first := true; ; first = false {
		next, err := s.reader.Peek(len(separator))
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		line = line[:0]
		if first || !bytes.Equal(next, separator) {
			line, err = s.appendLine(line)
			if err != nil {
				return nil, err
			}
		}
		content := bytes.TrimLeft(line, " ")
		indent, ended := len(line)-len(content), len(line) == 0
		isDash := len(content) > 1 && content[0] == '-' && bytes.ContainsAny(content[1:2], whiteSpace)
		content = bytes.TrimLeft(content, whiteSpace)
		isContent := len(content) > 0 && content[0] != '#'

		// A tab is a syntax error, which belongs to the item that it is in.
		hasTab := state == inside && isContent && line[indent] == '\t'
		isContinuation := !ended && (nested.isOpen() || hasTab)
		nested.read(line)

		switch {
		case isContinuation:
		case state == before && bytes.HasPrefix(line, []byte("items:")) && itemsKey.Match(line):
			state = opened
		case state == opened && isDash:
			state, dashIndent = inside, indent
		case state == opened && isContent:
			return nil, errTooLarge
		case state == inside && (ended || isContent && indent <= dashIndent):
			if !yield(s.take(bytes.Clone(item))) {
				return nil, errStopped
			}
			item = item[:0]
			if !isDash || indent != dashIndent {
				state = after
				if indent > 0 || isDash {
					return nil, errTooLarge
				}
			}
		}
		if ended {
			return envelope, nil
		}
		if state == inside {
			item = append(item, line...)
		} else {
			envelope = append(envelope, line...)
			s.skip(line)
		}
		if limit := s.file.sizeLimit(); len(item) > limit || len(envelope) > min(limit, maxEnvelope) {
			return nil, errTooLarge
		}
	}
}

func (s *splitter) scanJSONItems(yield func(*Chunk) bool) (envelope []byte, err error) {
	var piece []byte // read, and not yet moved past
	var inString, escaped, inItems bool
	envelopeLimit := min(s.file.sizeLimit(), maxEnvelope)
	for depth, limit := 0, envelopeLimit; len(piece) <= limit; {
		b, err := s.reader.ReadByte()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		piece = append(piece, b)
		switch {
		case inString:
			inString, escaped = escaped || b != '"', !escaped && b == '\\'
		case b == ' ':
		case b == '"':
			inString = true
		case inItems && depth == 2 && (b == ',' || b == ']' || b == '}'):
			rest := bytes.TrimLeft(piece, whiteSpace)
			item := bytes.TrimRight(rest[:len(rest)-1], whiteSpace)
			if len(item) == 0 || b == '}' {
				return nil, errTooLarge
			}
			s.skip(piece[:len(piece)-len(rest)])
			if !yield(s.take(bytes.Clone(item))) {
				return nil, errStopped
			}
			s.skip(rest[len(item):])
			piece = piece[:0]
			if b == ']' {
				envelope, inItems, depth, limit = append(envelope, b), false, 1, envelopeLimit
			}
		case b == '{' || b == '[':
			depth++
			if depth == 2 && b == '[' && envelope == nil && endsInItemsKey(piece[:len(piece)-1]) {
				s.skip(piece)
				envelope, piece, inItems, limit = piece, nil, true, s.file.sizeLimit()
			}
		case b == '}' || b == ']':
			depth--
			if depth == 0 {
				s.skip(piece)
				return append(envelope, piece...), nil
			}
		}
	}
	return nil, errTooLarge
}

func endsInItemsKey(text []byte) bool {
	text, hasColon := bytes.CutSuffix(bytes.TrimRight(text, whiteSpace), []byte(":"))
	text, hasKey := bytes.CutSuffix(bytes.TrimRight(text, whiteSpace), []byte(`"items"`))
	return hasColon && hasKey && !bytes.HasSuffix(text, []byte(`\`))
}
