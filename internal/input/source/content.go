package source

import (
	"bytes"
	"sync"
	"weak"
)

// A content is the text of a chunk, and its lines once one is needed.
type content struct {
	text  []byte
	split sync.Once
	lines [][]byte
}

func (c *content) allLines() [][]byte {
	c.split.Do(func() {
		text := c.text
		if bytes.IndexByte(text, '\r') >= 0 {
			text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
		}
		c.lines = bytes.Split(text, []byte("\n"))
	})
	return c.lines
}

// A weakContent may be collected, and is then read again.
type weakContent struct {
	mutex   sync.Mutex
	pointer weak.Pointer[content]
}

// WithoutText returns the first chunk of a file in a form that holds no memory for its text, which
// is of little use once it is decoded. Its Text is nil, and Content reads the file again if it must.
func (c *Chunk) WithoutText() *Chunk {
	if _, isKept := c.File.Kept(); isKept || c.fault != nil || c.list != nil || len(c.Text) < leastToNarrow {
		return c
	}
	light := &Chunk{File: c.File, Line: c.Line, Column: c.Column, Offset: c.Offset, IsJSON: c.IsJSON, more: c.more}
	light.digest.Store(new(c.Digest()))
	light.weak = &weakContent{pointer: weak.Make(&content{text: c.Text})}
	return light
}

// Content returns the text of any chunk. It is empty if a chunk without Text finds its file changed.
func (c *Chunk) Content() []byte {
	if c.weak == nil {
		return c.Text
	}
	return c.recall().text
}

func (c *Chunk) recall() *content {
	c.weak.mutex.Lock()
	defer c.weak.mutex.Unlock()
	if kept := c.weak.pointer.Value(); kept != nil {
		return kept
	}
	again := &content{}
	for chunk, err := range c.File.Chunks() {
		if err == nil && chunk.Digest() == c.Digest() {
			again.text = chunk.Text
		}
		break
	}
	c.weak.pointer = weak.Make(again)
	return again
}
