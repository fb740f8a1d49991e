// Package arrayform turns named NumPy arrays into problems, and problems and results into such arrays. It serves both
// .npz files and the Python package. docs/formats.md lists the arrays.
package arrayform

import (
	"fmt"
	"slices"
	"strings"

	"mrfopt/internal/engine/memory"
	"mrfopt/internal/exchange/files"
	"mrfopt/internal/exchange/ndarray"
)

// plainNames lists the arrays other than those of ports and of a grid's directions.
var plainNames = []string{
	"unary", "pairwise", "pairs", "weights", "table", "tables", "table_index", "max_degree", "fixed", "required", "ports", "grid",
	"id", "labels", "positions", "boxes", "shape", "factors", "constraints", matrixName, minName, maxName,
}

// Set is the arrays of one problem or of a batch, with shapes that fit together. It is safe for concurrent use.
type Set struct {
	// Every array has a batch axis, which may have length 1.
	arrays               map[string]ndarray.Array
	batched              bool
	count, nodes, labels int
	pairs                int // candidates, before those that cost nothing are dropped
	ports                []string
	grid                 *grid
}

// UnknownError is the name of an array that no problem has.
type UnknownError struct{ Name string }

func (e *UnknownError) Error() string { return fmt.Sprintf("unknown array %.40q", e.Name) }

// Names describes the names of the arrays, for a message.
func Names() string {
	return strings.Join(plainNames, ", ") + "; PORT_cost, PORT_weight and PORT_max_degree; weights_right, weights_down and so on"
}

// New checks the names and the shapes of the arrays.
func New(arrays []ndarray.Array) (*Set, error) {
	s := &Set{arrays: make(map[string]ndarray.Array, len(arrays))}
	for _, a := range arrays {
		if err := s.add(a); err != nil {
			return nil, err
		}
	}
	if err := s.fitShapes(); err != nil {
		return nil, err
	}
	return s, nil
}

// add files an array under its name, in which only a port's name has letter case.
func (s *Set) add(a ndarray.Array) error {
	name := strings.ToLower(a.Name)
	port, suffix := splitPortName(a.Name)
	switch {
	case port != "":
		name = port + suffix
		if !slices.Contains(s.ports, port) {
			s.ports = append(s.ports, port)
		}
	case !slices.Contains(plainNames, name) && !isDirectionName(name):
		return &UnknownError{name}
	}
	if s.has(name) {
		return fmt.Errorf("%s: there are two arrays of this name", name)
	}
	isList := slices.Contains(listNames, name)
	if isList && !a.IsText() {
		return fmt.Errorf("%s: it must be the text of a JSON list, as json.dumps gives it", name)
	}
	if a.IsText() && !isList && name != "id" && name != "labels" && name != "ports" {
		return fmt.Errorf("%s: it holds strings, not numbers", name)
	}
	a.Name = name
	s.arrays[name] = a
	return nil
}

func (s *Set) has(name string) bool {
	_, found := s.arrays[name]
	return found
}

// shape returns the shape of an array, or nil if there is none.
func (s *Set) shape(name string) []int { return s.arrays[name].Shape }

// Len returns the number of problems.
func (s *Set) Len() int { return s.count }

// Batched reports whether the arrays came with a batch axis.
func (s *Set) Batched() bool { return s.batched }

// HasID reports whether the arrays give each problem an id, as those of a batch always do.
func (s *Set) HasID() bool { return s.batched || s.has("id") }

// Expansion returns how many times the size of its file or its arrays a problem may take. A grid lists no pairs, so
// two bytes of costs can stand for a voxel and 13 pairs.
func (s *Set) Expansion() int64 {
	if s.grid != nil {
		return 20 * files.MaxExpansion
	}
	return files.MaxExpansion
}

// ProblemBytes returns about the most memory that one problem takes while it is solved.
func (s *Set) ProblemBytes() float64 {
	const node, pair, table = 400, 100, 56 // with what solving adds
	bytes := float64(s.nodes)*node + float64(s.pairs)*pair
	if s.has("pairwise") {
		bytes += float64(s.pairs) * table
	}
	for _, a := range s.arrays {
		if !a.IsSparse() || !slices.Contains([]string{"weights", "fixed", "required", matrixName}, a.Name) {
			bytes += 8 * float64(ndarray.Len(a.Shape[1:]))
		}
	}
	return bytes
}

// CheckMemory refuses a problem whose nodes and pairs alone would pass the limit, where no array lists the pairs: a grid,
// or all pairs alike. Such a problem is far larger than its arrays.
func (s *Set) CheckMemory(limit int64) error {
	listed := func(name string) bool { return s.has(name) && ndarray.Len(s.shape(name)[1:]) > 1 }
	if s.grid == nil && slices.ContainsFunc([]string{"pairs", "pairwise", "weights", "table_index"}, listed) {
		return nil
	}
	return memory.CheckListing(limit, s.nodes, s.labels, s.pairs)
}
