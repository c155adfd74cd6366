package suite

import (
	"context"
	"runtime"
	"slices"

	"github.com/crdsmith/crdsmith/internal/input/load"
	"github.com/crdsmith/crdsmith/internal/input/source"
	"github.com/crdsmith/crdsmith/internal/input/testsuite"
)

// find reads the suites, and returns the files that hold anything else.
func (s *Set) find(ctx context.Context, files []*source.File) (others []*source.File, err error) {
	type content struct {
		suite      *testsuite.Suite
		unreadable *source.Document
		hasOther   bool
	}
	var unskipped []*source.File
	isListed, hasOther := map[string]bool{}, map[string]bool{}
	files = slices.DeleteFunc(slices.Clone(files), func(file *source.File) bool {
		isRepeat := isListed[file.Name]
		isListed[file.Name] = true
		return isRepeat || file.Skip != nil
	})
	for _, file := range files {
		unskipped = append(unskipped, testsuite.Unskipped(file))
	}
	err = load.EachChunk(ctx, unskipped, runtime.GOMAXPROCS(0), func(chunk *source.Chunk) content {
		if !testsuite.MayBeIn(chunk) {
			return content{hasOther: true}
		}
		switch docs := chunk.Decode(); {
		case len(docs) == 0:
			return content{}
		case testsuite.Is(docs[0]):
			return content{suite: testsuite.Read(docs[0])}
		case testsuite.IsBroken(docs[0]):
			return content{unreadable: docs[0]}
		}
		return content{hasOther: true}
	}, func(chunk *source.Chunk, c content) error {
		hasOther[chunk.File.Name] = hasOther[chunk.File.Name] || c.hasOther
		if c.suite != nil {
			s.Suites = append(s.Suites, c.suite)
		}
		if c.unreadable != nil {
			s.unreadable = append(s.unreadable, c.unreadable)
		}
		return nil
	})
	return slices.DeleteFunc(files, func(file *source.File) bool { return !hasOther[file.Name] }), err
}
