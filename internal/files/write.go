package files

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
)

// Compressed reports whether path names a gzip file.
func Compressed(path string) bool { return strings.EqualFold(filepath.Ext(path), ".gz") }

// Ext returns the extension of path in lower case, ignoring a final ".gz".
func Ext(path string) string { return filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz")) }

// Special reports whether path cannot be replaced: it is no regular file, or it names an open descriptor.
func Special(path string) bool {
	if strings.HasPrefix(path, "/dev/std") || strings.HasPrefix(path, "/dev/fd/") {
		return true
	}
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular()
}

// Target returns the file that writing to path changes, which differs from path if that is a symbolic link.
func Target(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// Write replaces the file at path with what write produces, compressed if the name ends in ".gz".
// After any failure an earlier file is as it was. A Special file is written in place.
func Write(path string, write func(io.Writer) error) error {
	if Special(path) {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return err
		}
		return errors.Join(fill(file, Compressed(path), write), file.Close())
	}
	folder, name := filepath.Split(Target(path))
	temporary := fmt.Sprintf("%s.%s.%08x.tmp", folder, name, rand.Uint32())
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, Cause(err))
	}
	if err = fill(file, Compressed(path), write); err == nil {
		err = Replace(path, file)
	}
	if err != nil {
		_, _ = file.Close(), os.Remove(temporary) // the first error is the one to report
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok && failed.Path == temporary {
		return fmt.Errorf("cannot write %s: %w", path, failed.Err)
	}
	return err
}

func fill(file io.Writer, compress bool, write func(io.Writer) error) error {
	buffered := bufio.NewWriterSize(file, bufferSize)
	if compress {
		packed := gzip.NewWriter(buffered)
		if err := errors.Join(write(packed), packed.Close()); err != nil {
			return err
		}
	} else if err := write(buffered); err != nil {
		return err
	}
	return buffered.Flush()
}

// Replace syncs and closes file and moves it to path, keeping the permissions of an earlier file there.
func Replace(path string, file *os.File) error {
	if earlier, err := os.Stat(path); err == nil {
		_ = file.Chmod(earlier.Mode().Perm()) // some file systems have no permissions
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), Target(path))
}

// Cause returns err without the operation and path that package os puts before it.
func Cause(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return failed.Err
	}
	return err
}
