package source

import (
	"bytes"
	"io"
	"os"
)

// Stream returns a file with the content of something that can be read only once.
func Stream(name string, stream io.Reader) (*File, error) {
	start, err := io.ReadAll(io.LimitReader(stream, int64(Sizes.StreamInMemory)))
	if err != nil {
		return nil, Unreadable(name, err)
	}
	if len(start) < Sizes.StreamInMemory {
		return Bytes(name, start), nil
	}
	stream = io.MultiReader(bytes.NewReader(start), stream)
	spool := namelessFile()
	if spool == nil {
		data, err := io.ReadAll(stream)
		if err != nil {
			return nil, Unreadable(name, err)
		}
		return Bytes(name, data), nil
	}
	size, err := io.Copy(spool, stream)
	if err != nil {
		spool.Close()
		return nil, Unreadable(name, err)
	}
	// The garbage collector closes the spool along with the File.
	return &File{Name: name, spool: io.NewSectionReader(spool, 0, size)}, nil
}

// namelessFile returns a temporary file that nothing can leave behind, since
// it may hold Secrets, or nil where the system has no such thing.
func namelessFile() *os.File {
	file, err := os.CreateTemp("", "crdsmith-")
	if err != nil {
		return nil
	}
	if os.Remove(file.Name()) != nil {
		file.Close()
		_ = os.Remove(file.Name()) // it is still empty
		return nil
	}
	return file
}
