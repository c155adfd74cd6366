package fetch

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"syscall"
	"time"
)

// The limits of one request.
const (
	maxDownload = 128 << 20
	attempts    = 4
	longestWait = 30 * time.Second // that a server can ask for
	headerLimit = time.Minute
)

var errTooLarge = fmt.Errorf("it is larger than %d MiB", maxDownload>>20)

// A patientTransport reads each answer whole, so that it can try again after one that is cut short.
type patientTransport struct {
	// Helm's clients take no context.
	ctx   context.Context
	inner *http.Transport
}

func newTransport(ctx context.Context, config *tls.Config) patientTransport {
	inner := http.DefaultTransport.(*http.Transport).Clone()
	// A digest is that of the bytes as they are stored.
	inner.TLSClientConfig, inner.ResponseHeaderTimeout, inner.DisableCompression, inner.DisableKeepAlives = config, headerLimit, true, true
	return patientTransport{ctx, inner}
}

// forHelm returns the one type that Helm's getter takes, and has it pass every request on.
func (t patientTransport) forHelm() *http.Transport {
	outer := &http.Transport{TLSNextProto: map[string]func(string, *tls.Conn) http.RoundTripper{}}
	outer.RegisterProtocol("http", t)
	outer.RegisterProtocol("https", t)
	return outer
}

func (t patientTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	wait := 250 * time.Millisecond
	for attempt := 1; ; attempt, wait = attempt+1, 3*wait {
		response, err := t.once(request.WithContext(t.ctx))
		if attempt == attempts || request.Body != nil && request.Body != http.NoBody || !mayPassLater(response, err) {
			return response, err
		}
		if err == nil {
			seconds, _ := strconv.Atoi(response.Header.Get("Retry-After")) // a date counts as none
			wait = min(max(wait, time.Duration(seconds)*time.Second), longestWait)
		}
		select {
		case <-t.ctx.Done():
			return nil, t.ctx.Err()
		case <-time.After(wait):
		}
	}
}

func (t patientTransport) once(request *http.Request) (*http.Response, error) {
	response, err := t.inner.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	body := response.Body
	defer body.Close()
	if response.ContentLength > maxDownload {
		return nil, errTooLarge
	}
	content, err := io.ReadAll(io.LimitReader(body, maxDownload+1))
	if err != nil {
		return nil, err
	}
	if len(content) > maxDownload {
		return nil, errTooLarge
	}
	response.Body = io.NopCloser(bytes.NewReader(content))
	return response, nil
}

func mayPassLater(response *http.Response, err error) bool {
	if err == nil {
		return response.StatusCode == http.StatusTooManyRequests || response.StatusCode >= http.StatusInternalServerError
	}
	failure, isOfNetwork := errors.AsType[net.Error](err)
	return errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) || isOfNetwork && failure.Timeout()
}
