package fetch

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// The limits of one download, once it is unpacked.
const (
	maxUnpacked = 512 << 20
	maxFiles    = 100_000
)

var errTooMuch = fmt.Errorf("it holds more than %d MiB, or more than %d files", maxUnpacked>>20, maxFiles)

// unpack writes the regular files of a .tar.gz. Those of a chart lie in a folder, which is left out.
func unpack(archive []byte, dir string, isChart bool) error {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return fmt.Errorf("it is no .tar.gz: %w", err)
	}
	reader := tar.NewReader(unzipped)
	var size int64
	for count := 1; ; count++ {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("its archive is damaged: %w", err)
		}
		if header.Size > maxUnpacked-size || count > maxFiles {
			return errTooMuch
		}
		size += header.Size
		name := strings.ReplaceAll(header.Name, `\`, "/")
		if !filepath.IsLocal(name) {
			return fmt.Errorf("its archive has the path %q, which leads out of its folder", header.Name)
		}
		name = path.Clean(name)
		if isChart {
			_, name, _ = strings.Cut(name, "/")
		}
		if header.Typeflag != tar.TypeReg || name == "" {
			continue
		}
		if err := writeFile(filepath.Join(dir, filepath.FromSlash(name)), reader); err != nil {
			return err
		}
	}
}

func writeFile(name string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
