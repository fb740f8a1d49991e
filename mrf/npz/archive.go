// Package npz reads and writes problems and results as NumPy's .npz archives.
//
// An archive holds unary (n, c) and, for the pairs, one of
//
//	pairwise (n, n, c, c)
//	weights (n, n) and table (c, c)
//	pairs (m, 2) and pairwise (m, c, c)
//	pairs (m, 2), weights (m) and table (c, c)
//
// with max_degree or ports. An image has unary (H, W, c), grid and table. A leading axis on unary makes a batch. Each
// other array then has that axis too, or serves every problem. The manual's page on formats lists all the arrays.
package npz

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/cespare/xxhash/v2"

	"mrfopt/internal/exchange/arrayform"
	"mrfopt/mrf"
)

// Archive is the arrays of a file, in memory. It is safe for concurrent use.
type Archive struct {
	name   string
	set    *arrayform.Set
	digest uint64
}

// Read reads the size bytes of an archive and checks the shapes of its arrays. Errors call the file name.
func Read(r io.ReaderAt, size int64, name string) (*Archive, error) {
	a := &Archive{name: name}
	arrays, digest, err := load(r, size)
	if err == nil {
		a.set, err = arrayform.New(arrays)
	}
	unknown, isUnknown := errors.AsType[*arrayform.UnknownError](err)
	if isUnknown && unknown.Name == "status" {
		err = errors.New("it has a status, so it is a result and not a problem")
	} else if isUnknown {
		err = fmt.Errorf("%w. Name the arrays, as in numpy.savez(file, unary=...), from: %s", err, arrayform.Names())
	}
	if err == nil {
		err = checkSize("a problem", a.set.ProblemBytes(), size, a.set.Expansion())
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	a.digest = digest
	if !a.set.HasID() {
		a.digest ^= xxhash.Sum64String(filepath.Base(name))
	}
	return a, nil
}

// Len returns the number of problems.
func (a *Archive) Len() int { return a.set.Len() }

// Batched reports whether the arrays have a batch axis.
func (a *Archive) Batched() bool { return a.set.Batched() }

// Digest returns a hash of the archive's content.
func (a *Archive) Digest() uint64 { return a.digest }

// ProblemBytes returns about the most memory that one problem takes while it is solved.
func (a *Archive) ProblemBytes() int { return int(a.set.ProblemBytes()) }

// CheckMemory refuses a problem that Problem could not make within a limit in bytes, and says what solving it takes.
func (a *Archive) CheckMemory(limit int64) error { return a.named(a.set.CheckMemory(limit)) }

// Problem returns problem k, for 0 ≤ k < Len, validated. With no id array, its ID is k in a batch and otherwise the
// file's name. Its costs may lie in the archive's memory, so a change to them shows in a second call for the same k.
func (a *Archive) Problem(k int) (*mrf.Problem, error) {
	p, err := a.set.Problem(k, filepath.Base(a.name))
	return p, a.named(err)
}

// Grid is Problem with no pairs listed. It returns nil unless the problem is an image or a volume with no other terms.
func (a *Archive) Grid(k int) (*mrf.Grid, error) {
	g, err := a.set.Grid(k, filepath.Base(a.name))
	return g, a.named(err)
}

func (a *Archive) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", a.name, err)
}

// Write writes p as an archive with listed pairs, in which every answer has the same energy. A node with fewer labels
// than the others gets forbidden ones. It refuses an invalid problem before writing anything.
func Write(w io.Writer, p *mrf.Problem) error {
	arrays, err := arrayform.Encode(p)
	if err != nil {
		return err
	}
	out := newOutput(w)
	for _, a := range arrays {
		out.add(a.Name, a.Write)
	}
	return out.close()
}
