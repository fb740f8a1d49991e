package files

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/gofrs/flock"
	"github.com/klauspost/compress/gzip"
)

// An output's lock and temporary file have fixed names, so the next run removes those that a killed one left.
const lockSuffix, temporarySuffix = ".mrfopt-lock", ".mrfopt-tmp"

// ErrKept says that an earlier output was not replaced, because the run was interrupted or has nothing to show.
var ErrKept = errors.New("is left as it was")

// Write claims the file at path, writes it, and releases it. See Output.Write.
func Write(ctx context.Context, path string, write func(io.Writer) error) error {
	output, err := Claim(ctx, path)
	if err != nil {
		return err
	}
	defer output.Release()
	return output.Write(ctx, write)
}

// Output is the exclusive right to replace a file. A long run claims its output before it starts.
type Output struct {
	path, target string
	lock         *flock.Flock
	// special is the open file if that is Special, and stream writes to it.
	special *os.File
	stream  io.Writer
}

// Claim checks that path is Writable, and keeps other runs from writing it until Release.
func Claim(ctx context.Context, path string) (*Output, error) {
	if err := Writable(path); err != nil {
		return nil, err
	}
	o := &Output{path: path, target: Target(path)}
	var err error
	if Special(path) {
		err = o.openSpecial(ctx)
	} else {
		err = o.acquireLock(ctx)
	}
	if err != nil {
		return nil, cannotWrite(path, err)
	}
	return o, nil
}

// Writable reports why the file at path cannot be replaced, if so. A read-only file is refused to the superuser too.
func Writable(path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = nil
	case err != nil:
	case info.IsDir():
		err = errors.New("it is a folder")
	case Special(path):
		return nil
	case info.Mode().Perm()&0o222 == 0:
		err = errors.New("it is read-only")
	default:
		var earlier *os.File
		earlier, err = os.OpenFile(path, os.O_WRONLY, 0)
		_ = earlier.Close() // Nothing was written.
	}
	if err != nil {
		return cannotWrite(path, err)
	}
	probe, err := os.CreateTemp(folderOf(path), "*"+temporarySuffix)
	if err != nil {
		return cannotWrite(path, err)
	}
	return cmp.Or(probe.Close(), os.Remove(probe.Name()))
}

func cannotWrite(path string, err error) error {
	return fmt.Errorf("cannot write %s: %w", path, Cause(err))
}

// openSpecial waits for the reader of a FIFO until shortly after ctx ends.
func (o *Output) openSpecial(ctx context.Context) (err error) {
	patience, cancel := withGrace(ctx)
	defer cancel()
	o.special, err = Await(patience, func() (*os.File, error) { return os.OpenFile(o.path, os.O_WRONLY|os.O_APPEND, 0) })
	if err == nil {
		o.stream = Writer(ctx, o.special)
	}
	return err
}

func (o *Output) acquireLock(ctx context.Context) error {
	o.lock = flock.New(o.target+lockSuffix, flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
	// A killed run holds its lock for a moment, while the system frees its memory.
	for deadline := time.Now().Add(time.Second); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		locked, err := o.lock.TryLock()
		if _, unopened := errors.AsType[*fs.PathError](err); unopened {
			return err
		}
		// Any other error means that the file system has no locks, as on some clusters. That is no reason to refuse.
		if err != nil || locked && o.lockIsCurrent() {
			_ = os.Remove(o.target + temporarySuffix) // There is one only after a kill.
			return nil                                //nolint:nilerr // as explained above
		}
		if err := cmp.Or(o.lock.Unlock(), ctx.Err()); err != nil {
			return err
		}
	}
	return errors.New("another run is writing it")
}

// lockIsCurrent reports whether the locked file still has its name. Its last holder may have removed it meanwhile.
func (o *Output) lockIsCurrent() bool {
	held, errHeld := o.lock.Stat()
	named, errNamed := os.Stat(o.lock.Path())
	return errHeld == nil && errNamed == nil && os.SameFile(held, named)
}

// Release ends the claim. What matters has been written by then, so errors here lose nothing.
func (o *Output) Release() {
	if o.special != nil {
		_ = o.special.Close()
		return
	}
	_ = os.Remove(o.lock.Path())
	_ = o.lock.Unlock()
}

// Occupied reports whether there is an earlier file with something in it.
func (o *Output) Occupied() bool {
	info, err := os.Stat(o.target)
	return o.special == nil && err == nil && info.Size() > 0
}

// Write replaces the file atomically with what write produces, compressed if the name ends in ".gz". A Special file is
// written in place.
//
// An earlier file never gives way to a write that fails or whose ctx ends; in the second case the error is ErrKept.
// If ctx has ended before the call and there is no earlier file, the best answer so far is written all the same.
// To save a checkpoint over an earlier one after Ctrl-C, pass context.WithoutCancel(ctx).
func (o *Output) Write(ctx context.Context, write func(io.Writer) error) error {
	if ctx.Err() != nil && o.Occupied() {
		return keptError{o.path, ctx.Err()}
	}
	if ctx.Err() != nil {
		ctx = context.WithoutCancel(ctx)
	}
	if Compressed(o.path) {
		write = compressing(write)
	}
	if o.special != nil {
		return Fill(ctx, o.stream, write)
	}
	temporary := o.target + temporarySuffix
	file, err := o.Create(temporary, os.O_EXCL)
	if err != nil {
		return err
	}
	err = Fill(ctx, file, write)
	if err == nil {
		err = o.Replace(ctx, file)
	}
	if err == nil {
		return nil
	}
	_, _ = file.Close(), os.Remove(temporary) // The first error is the one to report.
	if failed, ok := errors.AsType[*fs.PathError](err); ok && failed.Path == temporary {
		return cannotWrite(o.path, err)
	}
	if errors.Is(err, context.Canceled) && o.Occupied() {
		return keptError{o.path, context.Canceled}
	}
	return err
}

// keptError is both ErrKept and the error of the context that ended.
type keptError struct {
	path  string
	cause error
}

func (e keptError) Error() string   { return fmt.Sprint("interrupted; ", e.path, " ", ErrKept) }
func (e keptError) Unwrap() []error { return []error{ErrKept, e.cause} }

// Create opens or creates a file that is to become the output, with the permissions of the earlier output if there is one.
func (o *Output) Create(path string, flags int) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|flags, 0o666)
	if err != nil {
		return nil, cannotWrite(o.path, err)
	}
	if earlier, err := os.Stat(o.target); err == nil {
		_ = file.Chmod(earlier.Mode().Perm()) // Some file systems have no permissions.
	}
	return file, nil
}

// Replace syncs and closes a file from Create, and makes it the output unless ctx has ended.
func (o *Output) Replace(ctx context.Context, file *os.File) error {
	if err := cmp.Or(file.Sync(), file.Close(), ctx.Err(), Writable(o.path)); err != nil {
		return err
	}
	return os.Rename(file.Name(), o.target)
}

// Fill gives write a buffer over w. Writing fails if ctx ends meanwhile, but not if it had ended before.
func Fill(ctx context.Context, w io.Writer, write func(io.Writer) error) error {
	endedBefore := ctx.Err() != nil
	buffered := bufio.NewWriterSize(writerFunc(func(p []byte) (int, error) {
		if !endedBefore && ctx.Err() != nil {
			return 0, ctx.Err()
		}
		return w.Write(p)
	}), bufferSize)
	return cmp.Or(write(buffered), buffered.Flush())
}

func compressing(write func(io.Writer) error) func(io.Writer) error {
	return func(w io.Writer) error {
		packed := gzip.NewWriter(w)
		return cmp.Or(write(packed), packed.Close())
	}
}
