package files

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"time"
)

// Await returns the result of a call that cannot be interrupted, or the error of ctx if that ends first. The call then
// goes on in the background.
func Await[T any](ctx context.Context, call func() (T, error)) (T, error) {
	var value, zero T
	if ctx.Err() != nil {
		return zero, ctx.Err()
	}
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = call()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return zero, ctx.Err()
	}
}

// Regular returns the regular file that a stream is or that it is a Reader of, or nil. Any other may block for ever.
func Regular(stream any) *os.File {
	switch stream := stream.(type) {
	case *reader:
		return stream.regular
	case *os.File:
		if info, err := stream.Stat(); err == nil && info.Mode().IsRegular() {
			return stream
		}
	}
	return nil
}

// Read gives read a Reader of the file at path. For a FIFO it first waits for a writer, or for the end of ctx.
func Read(ctx context.Context, path string, read func(io.Reader) error) error {
	file, err := Await(ctx, func() (*os.File, error) { return os.Open(path) })
	if err != nil {
		return fmt.Errorf("%s: %w", path, Cause(err))
	}
	return cmp.Or(read(Reader(ctx, file)), file.Close())
}

// CopyTo returns a function for Read that copies the file to w.
func CopyTo(w io.Writer) func(io.Reader) error {
	return func(r io.Reader) error {
		_, err := io.Copy(w, r)
		return err
	}
}

// Reader returns a reader of r that fails once ctx has ended, even while it waits for a terminal or a pipe.
func Reader(ctx context.Context, r io.Reader) io.Reader {
	return &reader{ctx: ctx, source: r, regular: Regular(r)}
}

type reader struct {
	ctx     context.Context
	source  io.Reader
	regular *os.File
	buffer  []byte // An abandoned read must not hold the caller's.
}

func (r *reader) Read(p []byte) (int, error) {
	if r.ctx.Err() != nil {
		return 0, r.ctx.Err()
	}
	if r.regular != nil {
		return r.source.Read(p)
	}
	size := min(len(p), bufferSize)
	r.buffer = slices.Grow(r.buffer[:0], size)[:size]
	n, err := Await(r.ctx, func() (int, error) { return r.source.Read(r.buffer) })
	return copy(p, r.buffer[:n]), err
}

// withGrace returns a context that ends a second after ctx: an interrupted program waits that long for a reader.
func withGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	later, cancel := context.WithCancel(context.Background())
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, cancel) })
	return later, func() {
		stop()
		cancel()
	}
}

// Writer returns a writer to w that goes on after ctx has ended, so that the best answers so far are delivered, but
// then fails if nobody reads them.
func Writer(ctx context.Context, w io.Writer) io.Writer {
	if Regular(w) != nil {
		return w
	}
	var err error // After an abandoned write, no other may start.
	return writerFunc(func(p []byte) (written int, _ error) {
		for written < len(p) && err == nil {
			chunk := p[written:min(len(p), written+bufferSize)]
			patience, cancel := withGrace(ctx)
			var n int
			n, err = Await(patience, func() (int, error) { return w.Write(chunk) })
			written += n
			cancel()
		}
		return written, err
	})
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }
