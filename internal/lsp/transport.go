package lsp

import (
	"context"
	"errors"
	"fmt"
	"io"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
)

// A stream answers a malformed message with an error, where the library's would end the connection.
type stream struct{ jsonrpc2.Stream }

func newStream(in io.Reader, out io.Writer) stream {
	return stream{jsonrpc2.NewStream(struct {
		io.ReadCloser
		io.Writer
	}{io.NopCloser(in), out})}
}

func (s stream) Read(ctx context.Context) (jsonrpc2.Message, int64, error) {
	for {
		message, size, err := s.Stream.Read(ctx)
		if !errors.Is(err, jsonrpc2.ErrParse) && !errors.Is(err, jsonrpc2.ErrInvalidRequest) {
			return message, size, err
		}
		if _, err := s.Write(ctx, jsonrpc2.NewResponse(jsonrpc2.ID{}, nil, err)); err != nil {
			return nil, 0, err
		}
	}
}

// codec is the protocol's own, which its NewServer does not share.
// That function handles messages in any order, and edits must keep theirs.
type codec struct{}

func (codec) Marshal(value any) ([]byte, error)      { return protocol.Marshal(value) }
func (codec) Unmarshal(data []byte, value any) error { return protocol.Unmarshal(data, value) }

// guard refuses messages at the wrong time, and keeps a failure from ending the connection.
func (s *server) guard(next jsonrpc2.Handler) jsonrpc2.Handler {
	return func(ctx context.Context, request *jsonrpc2.Request) (result any, err error) {
		isCall, method := request.IsCall(), request.Method()
		defer func() {
			if cause := recover(); cause != nil {
				result, err = nil, jsonrpc2.Errorf(jsonrpc2.InternalError, "crdsmith crashed on this request: %v", cause)
			}
			if err != nil && !isCall {
				s.log(err.Error())
				err = nil
			}
		}()
		s.mutex.Lock()
		isShutDown := s.isShutDown
		s.mutex.Unlock()
		switch isStarted := s.dir != ""; {
		case method == protocol.MethodExit:
		case !isStarted && method != protocol.MethodInitialize:
			return nil, jsonrpc2.NewError(jsonrpc2.Code(protocol.ErrorCodesServerNotInitialized), "initialize must come first")
		case isStarted && method == protocol.MethodInitialize, isShutDown:
			return nil, jsonrpc2.ErrInvalidRequest
		}
		// The library recycles a request's context, so no other may be derived from it.
		release := func() { jsonrpc2.Async(ctx) }
		result, err = next(context.WithValue(jsonrpc2.DetachContext(ctx), releaseKey{}, release), request)
		if errors.Is(err, context.Canceled) {
			err = protocol.ErrRequestCancelled
		}
		return result, err
	}
}

type releaseKey struct{}

// letOthersRun has later messages handled while this request goes on. Until then, each waits for the one before it.
func letOthersRun(ctx context.Context) { ctx.Value(releaseKey{}).(func())() }

func (s *server) log(message string) {
	// A connection that fails ends the server by itself.
	_ = s.client.LogMessage(s.ctx, &protocol.LogMessageParams{Type: protocol.MessageTypeWarning, Message: message})
}

// unlessCrashed returns work's error, or its panic as one.
func unlessCrashed(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("crashed: %v", cause)
		}
	}()
	return work()
}
