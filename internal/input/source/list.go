package source

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"runtime"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// maxEnvelope bounds what a large List holds besides its items, so that any
// other large document is refused without being parsed.
const maxEnvelope = 1 << 20

// A listMode says what a syntax error in one item means for the others.
type listMode int

const (
	wholeLists    listMode = iota // as in kubectl, no item counts
	separateItems                 // the others still count
)

var (
	errTooLarge = errors.New("the document is too large, and cannot be split")
	errStopped  = errors.New("no more chunks are wanted")
)

// A listType is the type that a List gives to items without their own.
type listType struct{ apiVersion, itemKind string }

func (l listType) fill(item any) {
	if item, ok := item.(map[string]any); ok && text(item["kind"]) == "" && text(item["apiVersion"]) == "" {
		item["kind"], item["apiVersion"] = l.itemKind, l.apiVersion
	}
}

// A listText is a document that may be a List, and can be scanned for its items again and again.
type listText struct {
	start  splitter // at the document's first byte, without a reader
	format Format
	open   func() (io.ReadCloser, error) // from that byte on

	list  *listType
	items int
}

// count scans the text with s, and reports whether it is a List that can be split.
// This takes a scan of its own, because kubectl writes the kind after the items.
func (l *listText) count(s *splitter) (isList bool, err error) {
	// Millions of items that cannot be objects would each get a result.
	const shortestObject, mostTinyItems = len(`{"metadata":{"name":"a"}}`), 10_000
	tinyItems := 0
	envelope, err := s.scanItems(l.format, func(item *Chunk) bool {
		l.items++
		if len(item.Text) < shortestObject {
			tinyItems++
		}
		return tinyItems <= mostTinyItems
	})
	if errors.Is(err, errTooLarge) || errors.Is(err, errStopped) {
		return false, nil
	}
	if err != nil || l.items == 0 {
		return false, err
	}
	l.list = typeOfList(envelope, l.format == JSON)
	return l.list != nil, nil
}

// A countedList is what a scan has found of a List, and where that ends.
type countedList struct {
	list                 *listType
	items                int
	line, column, offset int
}

// countOnce is count for a List that is streamed. Later passes over the file only move s past it.
func (l *listText) countOnce(s *splitter) (isList bool, err error) {
	known, found := s.file.countedLists.Load(l.start.offset)
	if !found {
		isList, err = l.count(s)
		if isList {
			s.file.countedLists.Store(l.start.offset, countedList{l.list, l.items, s.line, s.column, s.offset})
		}
		return isList, err
	}
	counted := known.(countedList)
	// The scan counts a line break at the end of a file that has none.
	if _, err := s.reader.Discard(counted.offset - s.offset); err != nil && !errors.Is(err, io.EOF) {
		return false, err
	}
	l.list, l.items = counted.list, counted.items
	s.line, s.column, s.offset = counted.line, counted.column, counted.offset
	return true, nil
}

// each yields the items, and returns errStopped if yield asks for no more.
func (l *listText) each(yield func(*Chunk) bool) error {
	content, err := l.open()
	if err != nil {
		return err
	}
	defer content.Close()
	s, left := l.start, l.items
	s.reader = bufio.NewReader(content)
	_, err = s.scanItems(l.format, func(item *Chunk) bool {
		left--
		item.list, item.IsJSON, item.more = l.list, l.format == JSON, left > 0
		return yield(item)
	})
	return err
}

// faultyItem returns the first item that does not parse, or nil. kubectl sends
// no item of such a List, so none may be yielded before all are known to parse.
func (l *listText) faultyItem() (*Chunk, error) {
	if l.start.mode == separateItems {
		return nil, nil
	}
	known := &l.start.file.faultyItems
	if first, found := known.Load(l.start.offset); found {
		return first.(*Chunk), nil
	}
	var first *Chunk
	var mutex sync.Mutex
	var parsers errgroup.Group
	parsers.SetLimit(runtime.GOMAXPROCS(0))
	err := l.each(func(item *Chunk) bool {
		parsers.Go(func() error {
			if item.parses() {
				return nil
			}
			mutex.Lock()
			defer mutex.Unlock()
			if first == nil || first.Follows(item) {
				first = item
			}
			return nil
		})
		mutex.Lock()
		defer mutex.Unlock()
		return first == nil
	})
	_ = parsers.Wait() // none returns an error
	if err != nil && !errors.Is(err, errStopped) {
		return nil, err
	}
	known.Store(l.start.offset, first)
	return first, nil
}

func (c *Chunk) parses() bool {
	if c.isTooDense() || c.expandsTooFar() {
		return false
	}
	d, err := decodeText(c.Text, c.IsJSON)
	return err == nil && !d.trailing
}

// splitLarge yields the items of a document that is past the size limit, or
// refuses it. start is what has been read of it.
func (s *splitter) splitLarge(start []byte, format Format, yield func(*Chunk) bool) (goOn bool, err error) {
	text := listText{start: *s, format: format}
	text.open = func() (io.ReadCloser, error) { return s.file.openAt(text.start.offset) }
	s.reader = bufio.NewReader(io.MultiReader(bytes.NewReader(start), s.reader))
	isList, err := text.countOnce(s)
	if err != nil {
		return false, err
	}
	if !isList {
		yield(text.start.tooLarge(start))
		return false, nil
	}
	faulty, err := text.faultyItem()
	if err != nil {
		return false, err
	}
	_, peekErr := s.reader.Peek(1)
	fileGoesOn := peekErr == nil && format == YAML
	if faulty != nil {
		yield(faulty.asFaultOfList(fileGoesOn))
		return false, nil
	}
	err = text.each(yield)
	if errors.Is(err, errStopped) {
		return false, nil
	}
	return err == nil, err
}

// asFaultOfList returns the chunk that stands for a List too large to parse
// whole, given an item that does not parse.
func (c *Chunk) asFaultOfList(fileGoesOn bool) *Chunk {
	chunk := &Chunk{File: c.File, Text: c.Text, Line: c.Line, Column: c.Column, Offset: c.Offset, IsJSON: c.IsJSON, list: c.list, more: fileGoesOn}
	fault := chunk.pastLimit("this item cannot be read by itself, and the List is too large to be read whole").WithRepair("split the List")
	if docs := c.decode(nil); len(docs) > 0 && docs[0].EndsFile {
		fault = docs[0].Findings[0]
	}
	chunk.fault = &fault
	return chunk
}

// openAt returns the file's text from an offset on.
func (f *File) openAt(offset int) (io.ReadCloser, error) {
	content, err := f.Open()
	if err != nil {
		return nil, err
	}
	text := asText(content)
	if _, err := io.CopyN(io.Discard, text, int64(offset)); err != nil {
		content.Close()
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{text, content}, nil
}

// yieldItems yields the items of a List that is within the size limit but
// costly to parse whole, or else the chunk itself. It reports whether to go on.
func (c *Chunk) yieldItems(mode listMode, yield func(*Chunk) bool) bool {
	if !c.isWorthSplitting(mode) {
		return yield(c)
	}
	text := listText{start: splitter{file: c.File, mode: mode, line: c.Line, column: c.Column, offset: c.Offset}, format: c.Format()}
	text.open = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(c.Text)), nil }
	// Text in memory gives no read errors.
	s := text.start
	s.reader = bufio.NewReader(bytes.NewReader(c.Text))
	if isList, _ := text.count(&s); !isList {
		return yield(c)
	}
	switch faulty, _ := text.faultyItem(); {
	case faulty == nil:
		return text.each(func(item *Chunk) bool {
			item.more = item.more || c.more
			return yield(item)
		}) == nil
	case c.isTooDense():
		return yield(faulty.asFaultOfList(c.more))
	}
	return yield(c)
}

func (c *Chunk) isWorthSplitting(mode listMode) bool {
	threshold := min(Sizes.SplitList, c.File.sizeLimit()/8)
	switch {
	case c.list != nil || c.fault != nil:
		return false
	case mode == wholeLists && len(c.Text) <= threshold:
		return false
	case c.isTooDense():
		return true
	case !c.IsJSON && !bytes.HasPrefix(c.Text, []byte("items:")) && !bytes.Contains(c.Text, []byte("\nitems:")):
		return false
	}
	// Aliases and comments can reach from one item to another.
	commentsMatter := mode == wholeLists && c.hasMeaningfulComment()
	return !c.File.KeepsLists && !c.MayExpand() && !commentsMatter
}

// typeOfList reads a document whose items were cut out. It returns nil unless
// that is a List, and the cut has left its items empty.
func typeOfList(envelope []byte, isJSON bool) *listType {
	d, err := decodeText(envelope, isJSON)
	object, _ := d.value.(map[string]any)
	itemKind, isList := strings.CutSuffix(text(object["kind"]), "List")
	if err != nil || d.keysClash || d.trailing || !isList || checkTypeMeta(object) != nil {
		return nil
	}
	items, present := object["items"]
	if rest, isArray := items.([]any); !present || items != nil && (!isArray || len(rest) > 0) {
		return nil
	}
	return &listType{text(object["apiVersion"]), itemKind}
}

// flattenItem returns the objects in one item of a large List. In YAML the
// text keeps its dash, so that columns hold, and so reads as a list of one.
func (c *Chunk) flattenItem(value any) (documents []*Document) {
	items, isList := value.([]any)
	if c.IsJSON || !isList {
		c.list.fill(value)
		return c.flatten(nil, value, nil)
	}
	for i, item := range items {
		c.list.fill(item)
		documents = c.flatten(documents, item, diag.Path{}.Index(i))
	}
	return documents
}

// itemLine finds the first line of a YAML item's object, if a plain key starts
// it. That saves parsing each item again for its line.
func (d *Document) itemLine() (number int, found bool) {
	if d.Chunk.list == nil || len(d.prefix) != 1 || d.prefix[0].Index != 0 {
		return 0, false
	}
	afterDash, hasDash := bytes.CutPrefix(bytes.TrimLeft(d.Chunk.Text, " "), []byte("-"))
	if !hasDash {
		return 0, false
	}
	number = d.Chunk.Line
	for line := range bytes.Lines(afterDash) {
		content := bytes.Trim(line, whiteSpace)
		if bytes.Count(line, []byte("\r")) > bytes.Count(line, []byte("\r\n")) {
			break // a lone carriage return ends a line too
		}
		if len(content) > 0 && content[0] != '#' {
			return number, isNameByte(content[0])
		}
		number++
	}
	return 0, false
}
