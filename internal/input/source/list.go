package source

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// maxEnvelope bounds what a large List holds besides its items, so that any
// other large document is refused without being parsed.
const maxEnvelope = 1 << 20

// A List is split from an eighth of the size limit on.
const splitShare = 8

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

// splitLarge yields the items of a document that is past the size limit, or
// refuses it. start is what has been read of it. It reads a List twice, because
// kubectl writes the kind after the items.
func (s *splitter) splitLarge(start []byte, isJSON bool, yield func(*Chunk) bool) (goOn bool, err error) {
	scan, again := scanner(isJSON), *s
	var count census
	s.reader = bufio.NewReader(io.MultiReader(bytes.NewReader(start), s.reader))
	envelope, err := scan(s, count.add)
	if err != nil && !errors.Is(err, errTooLarge) && !errors.Is(err, errStopped) {
		return false, err
	}
	list := typeOfList(envelope, isJSON)
	if list == nil || count.items == 0 {
		yield(again.tooLarge(start))
		return false, nil
	}

	content, err := s.file.open()
	if err != nil {
		return false, err
	}
	defer content.Close()
	again.reader = bufio.NewReader(asText(content))
	if _, err := again.reader.Discard(again.offset); err != nil {
		return false, err
	}
	_, err = scan(&again, func(item *Chunk) bool {
		count.items--
		item.list, item.IsJSON, item.more = list, isJSON, count.items > 0
		return yield(item)
	})
	if errors.Is(err, errStopped) {
		return false, nil
	}
	return err == nil, err
}

// yieldItems yields the items of a List that is within the size limit but
// costly to parse whole, or else the chunk itself. It reports whether to go on.
func (c *Chunk) yieldItems(yield func(*Chunk) bool) bool {
	if len(c.Text) <= c.File.sizeLimit()/splitShare || c.list != nil || c.fault != nil ||
		(c.File.KeepsLists || c.MayExpand()) && !c.isTooDense() {
		return yield(c)
	}
	scan := func(visit func(*Chunk) bool) ([]byte, error) {
		return scanner(c.IsJSON)(&splitter{file: c.File, reader: bufio.NewReader(bytes.NewReader(c.Text)), line: c.Line, column: c.Column, offset: c.Offset}, visit)
	}
	var count census
	envelope, _ := scan(count.add)
	list := typeOfList(envelope, c.IsJSON)
	if list == nil || count.items == 0 {
		return yield(c)
	}
	_, err := scan(func(item *Chunk) bool {
		count.items--
		item.list, item.IsJSON, item.more = list, c.IsJSON, c.more || count.items > 0
		return yield(item)
	})
	return err == nil
}

// A census counts the items of a List, and gives up on a flood of ones too short to be objects.
type census struct{ items, scraps int }

func (c *census) add(item *Chunk) bool {
	const shortestObject, mostScraps = len(`{"metadata":{"name":"a"}}`), 10_000
	if c.items++; len(item.Text) < shortestObject {
		c.scraps++
	}
	return c.scraps <= mostScraps
}

func scanner(isJSON bool) func(*splitter, func(*Chunk) bool) (envelope []byte, err error) {
	if isJSON {
		return (*splitter).scanJSONItems
	}
	return (*splitter).scanYAMLItems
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

// startsAtDash reports whether the object of a YAML item starts on the chunk's
// first line, which saves parsing each item again for its line.
func (d *Document) startsAtDash() bool {
	if d.Chunk.list == nil || len(d.prefix) != 1 || d.prefix[0].Index != 0 {
		return false
	}
	rest, found := bytes.CutPrefix(bytes.TrimLeft(d.Chunk.Text, " "), []byte("- "))
	return found && len(rest) > 0 && isNameByte(rest[0])
}
