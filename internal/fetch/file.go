package fetch

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"

	"github.com/crdsmith/crdsmith/internal/input/remote"
)

func (d *downloader) file(ctx context.Context, request remote.Request, pin remote.Pin, dir string) (remote.Pin, error) {
	get, err := http.NewRequestWithContext(ctx, http.MethodGet, request.URL, nil)
	if err != nil {
		return pin, err
	}
	response, err := (&http.Client{Transport: newTransport(ctx, nil)}).Do(get)
	if err != nil {
		return pin, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return pin, fmt.Errorf("the server answers %s", response.Status)
	}
	content, _ := io.ReadAll(response.Body) // the transport has read it
	pin.Digest = digestOf(content)
	return pin, os.WriteFile(filepath.Join(dir, remote.FileName), content, 0o644)
}
