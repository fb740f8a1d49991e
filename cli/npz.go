package cli

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"

	"mrfopt/batch"
	"mrfopt/infer"
	"mrfopt/internal/exchange/files"
	"mrfopt/mrf"
	"mrfopt/mrf/mrfjson"
	"mrfopt/mrf/npz"
)

func (in *inputs) readNPZ(r io.Reader, file *os.File, path string) batch.Source {
	return func(yield func(batch.Item, error) bool) {
		before := in.read.Load()
		archive, err := files.Await(in.ctx, func() (*npz.Archive, error) { return openNPZ(r, file, path) })
		if err != nil {
			yield(batch.Item{}, err)
			return
		}
		if archive.Batched() {
			in.batched.Store(true)
		}
		// The progress bar follows the bytes read, so those of a file are counted problem by problem.
		var size int64
		if info, err := file.Stat(); err == nil {
			size = info.Size()
		}
		for k := range archive.Len() {
			in.read.Store(max(in.read.Load(), before+size*int64(k+1)/int64(archive.Len())))
			item := batch.Item{Size: archive.ProblemBytes(), Digest: archive.Digest() + uint64(k)}
			item.Decode = func() (*mrf.Problem, error) {
				if err := archive.CheckMemory(cmp.Or(in.memory, infer.DefaultMemoryLimit)); err != nil {
					return nil, err
				}
				return archive.Problem(k)
			}
			item.Grid = func() (*mrf.Grid, error) { return archive.Grid(k) }
			if !yield(item, nil) {
				return
			}
		}
	}
}

func openNPZ(r io.Reader, file *os.File, path string) (*npz.Archive, error) {
	archive, size, err := randomAccess(r, file, path)
	if err != nil {
		return nil, err
	}
	return npz.Read(archive, size, path)
}

// randomAccess returns the file, or if that is nil, the content of r in memory.
func randomAccess(r io.Reader, file *os.File, path string) (content io.ReaderAt, size int64, err error) {
	if info, err := file.Stat(); err == nil {
		return file, info.Size(), nil
	}
	data, err := io.ReadAll(r)
	if err != nil {
		return nil, 0, fmt.Errorf("%s: %w", path, files.Cause(err))
	}
	return bytes.NewReader(data), int64(len(data)), nil
}

// checkNPZName refuses an output that neither NumPy nor mrfopt could read.
func checkNPZName(path string) error {
	if files.Ext(path) == ".npz" && files.Compressed(path) {
		return usage(fmt.Errorf("%s: NumPy cannot load an archive inside gzip; leave out .gz", path))
	}
	return nil
}

// resultsToNPZ turns lines of JSON results into an archive. A lone result has a batch axis only if batched is set.
func resultsToNPZ(w io.Writer, lines io.Reader, batched bool) error {
	var results []mrf.Result
	err := mrfjson.NewResultReader(lines, "the results").Each(func(r mrf.Result) bool {
		results = append(results, r)
		return true
	})
	switch {
	case err != nil:
		return err
	case len(results) == 1 && !batched:
		return npz.WriteResult(w, &results[0])
	}
	return npz.WriteResults(w, results)
}
