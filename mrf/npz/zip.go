package npz

import (
	"archive/zip"
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"mrfopt/internal/exchange/files"
	"mrfopt/internal/exchange/ndarray"
)

// The arrays may take freeBytes or files.MaxExpansion times the size of the archive, whichever is more. Each problem
// made from them has a like limit.
const (
	freeBytes = 256 << 20
	maxBytes  = 64 << 30
)

// checkSize refuses what would take too many bytes for an archive of the given size.
func checkSize(what string, bytes float64, size, expansion int64) error {
	switch {
	case bytes > maxBytes:
		return fmt.Errorf("%s would take %.0f GiB; the limit is %d GiB", what, bytes/(1<<30), maxBytes>>30)
	case bytes > float64(max(freeBytes, expansion*size)):
		return fmt.Errorf("%s would take %.0f MiB, more than %d times the file's %d bytes; if it is genuine, write it with numpy.savez, uncompressed",
			what, bytes/(1<<20), expansion, size)
	}
	return nil
}

// load returns the arrays of an archive, and a hash of them.
func load(r io.ReaderAt, size int64) (arrays []ndarray.Array, digest uint64, err error) {
	directory, err := zip.NewReader(r, size)
	if errors.Is(err, zip.ErrFormat) {
		return nil, 0, notAnArchive(r)
	} else if err != nil {
		return nil, 0, err
	}
	if len(directory.File) > 0 && !slices.ContainsFunc(directory.File, func(member *zip.File) bool { return strings.HasSuffix(member.Name, ".npy") }) {
		return nil, 0, fmt.Errorf("it is a zip archive of other files, such as %.60q, and not one of numpy.savez", directory.File[0].Name)
	}
	total, hash := 0.0, xxhash.New()
	for _, member := range directory.File {
		total += float64(member.UncompressedSize64)
		fmt.Fprintln(hash, member.Name, member.UncompressedSize64, member.CRC32)
	}
	if err := checkSize("the arrays", total, size, files.MaxExpansion); err != nil {
		return nil, 0, err
	}
	for _, member := range directory.File {
		name := strings.TrimSuffix(member.Name, ".npy")
		a, err := readMember(member, name)
		if err == nil && float64(ndarray.Len(a.Shape)) > total { // Only empty strings take no bytes.
			err = errors.New("its header is damaged")
		}
		if err != nil {
			return nil, 0, fmt.Errorf("%.60s: %w", name, err)
		}
		arrays = append(arrays, a)
	}
	return arrays, hash.Sum64(), nil
}

// notAnArchive says what a file is instead, if its first bytes tell.
func notAnArchive(r io.ReaderAt) error {
	start := make([]byte, 6)
	_, _ = r.ReadAt(start, 0) // A short file matches nothing.
	switch {
	case string(start) == "\x93NUMPY":
		return errors.New("it is one array of numpy.save, with no name; write numpy.savez(file, unary=...), or labels=... for an answer")
	case string(start[:2]) == "\x1f\x8b":
		return errors.New("it is compressed with gzip; unpack it, or write it with numpy.savez_compressed")
	}
	return errors.New("it is cut off, or is not an archive of numpy.savez or numpy.savez_compressed")
}

func readMember(member *zip.File, name string) (ndarray.Array, error) {
	stream, err := member.Open()
	if err != nil {
		return ndarray.Array{}, err
	}
	a, err := ndarray.Read(stream, name, int(member.UncompressedSize64))
	return a, cmp.Or(err, stream.Close())
}

// output is an archive being written. It keeps its first error.
type output struct {
	archive *zip.Writer
	err     error
}

func newOutput(w io.Writer) *output { return &output{archive: zip.NewWriter(w)} }

func (out *output) add(name string, write func(io.Writer) error) {
	var member io.Writer
	if out.err == nil {
		member, out.err = out.archive.CreateHeader(&zip.FileHeader{Name: name + ".npy"})
	}
	if out.err == nil {
		buffered := bufio.NewWriterSize(member, 64<<10)
		out.err = cmp.Or(write(buffered), buffered.Flush())
	}
}

func (out *output) close() error {
	if out.err != nil {
		return out.err
	}
	return out.archive.Close()
}
