package arrayform

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mrfopt/internal/exchange/ndarray"
	"mrfopt/mrf"
)

// demand is the shape that an array must have for each problem.
type demand struct {
	name  string
	shape []int
	// scalar says that one number may serve every entry.
	scalar bool
}

// fitShapes finds the layout, checks every shape against it, and gives every array a batch axis.
func (s *Set) fitShapes() error {
	nodeAxes, err := s.findSizes()
	if err != nil {
		return err
	}
	if err := s.checkLabelAxis(); err != nil {
		return err
	}
	if len(s.shape("pairwise")) == 2 && !s.has("table") {
		s.arrays["table"] = s.arrays["pairwise"]
		delete(s.arrays, "pairwise")
	}
	var demands []demand
	if s.grid != nil {
		demands, err = s.gridDemands()
	} else {
		demands, err = s.pairDemands()
	}
	rows, badRows := s.constraintDemands()
	if err := cmp.Or(err, badRows); err != nil {
		return err
	}
	n, c := s.nodes, s.labels
	demands = append(append(demands, rows...),
		demand{name: "unary", shape: slices.Concat(nodeAxes, []int{c})}, demand{name: "table", shape: []int{c, c}},
		demand{name: "id"}, demand{name: "labels", shape: []int{c}}, demand{name: "shape", shape: []int{s.lastAxis("shape", 1)}},
		demand{name: "positions", shape: []int{n, min(max(s.lastAxis("positions", 1), 2), 3)}}, demand{name: "boxes", shape: []int{n, 4}})
	for _, d := range demands {
		if err := s.fit(d); err != nil {
			return err
		}
	}
	return nil
}

// lastAxis returns the length of an array's axis, where 1 is the last. It is 1 if there is no such axis.
func (s *Set) lastAxis(name string, fromEnd int) int {
	shape := s.shape(name)
	if len(shape) < fromEnd {
		return 1
	}
	return shape[len(shape)-fromEnd]
}

// findSizes counts the problems, nodes and labels, and returns the axes of unary that run over the nodes.
func (s *Set) findSizes() (nodeAxes []int, err error) {
	if !s.has("unary") {
		return nil, errors.New("there is no array named unary")
	}
	if slices.Equal(s.shape("unary"), []int{0}) { // numpy.array([])
		labels := max(s.lastAxis("table", 1), s.lastAxis("tables", 1), s.lastAxis("pairwise", 1), s.lastAxis("labels", 1))
		s.arrays["unary"] = ndarray.Of[float64]("unary", nil, 0, labels)
	}
	if s.has("grid") {
		nodeAxes, err = s.findGrid()
	} else {
		nodeAxes, err = s.findNodes()
	}
	if err != nil {
		return nil, err
	}
	unary := s.shape("unary")
	batchAxes := unary[:len(unary)-len(nodeAxes)-1]
	s.batched, s.count = len(batchAxes) > 0, ndarray.Len(batchAxes)
	s.nodes, s.labels = ndarray.Len(nodeAxes), s.lastAxis("unary", 1)
	if slices.Contains(unary, 0) && (s.nodes > 0 || s.batched || s.grid != nil) {
		return nil, fmt.Errorf("unary: the shape is %s; expected problems, nodes and labels, none of them 0", ndarray.ShapeText(unary))
	}
	if s.nodes > mrf.MaxNodes {
		return nil, fmt.Errorf("unary: %d nodes; the limit is %d", s.nodes, mrf.MaxNodes)
	}
	if s.nodes == 0 {
		// No array of an empty frame has anything to say, whatever shape it was given, unless it lists pairs
		// or has constraints.
		maps.DeleteFunc(s.arrays, func(name string, a ndarray.Array) bool {
			return name != "unary" && name != "id" && !strings.HasPrefix(name, "constraint") && (name != "pairs" || ndarray.Len(a.Shape) == 0)
		})
		s.ports = nil
	}
	if s.nodes == 0 && s.has("pairs") {
		return nil, errors.New("pairs: it is not empty, but unary has no nodes")
	}
	return nodeAxes, nil
}

func (s *Set) findNodes() (nodeAxes []int, err error) {
	unary := s.shape("unary")
	for name := range s.arrays {
		if isDirectionName(name) {
			return nil, errors.New("the weights of directions belong to an image; add grid=4 or 8, or for a volume 6, 18 or 26")
		}
	}
	switch len(unary) {
	case 2, 3:
		return unary[len(unary)-2 : len(unary)-1], nil
	case 4, 5:
		return nil, fmt.Errorf("unary: the shape is %s; add grid=6, 18 or 26 for a volume, or grid=4 or 8 for a batch of images", ndarray.ShapeText(unary))
	}
	return nil, fmt.Errorf("unary: the shape is %s; expected (nodes, labels) or (problems, nodes, labels)", ndarray.ShapeText(unary))
}

// pairDemands returns the shapes of the arrays that describe listed pairs, or all pairs, and the degrees.
func (s *Set) pairDemands() ([]demand, error) {
	perPair, err := s.findLayout()
	if err != nil {
		return nil, err
	}
	if err := s.checkNotImage(); err != nil {
		return nil, err
	}
	c := s.labels
	demands, err := s.portDemands(perPair)
	if err != nil {
		return nil, err
	}
	return append(demands,
		demand{name: "pairs", shape: []int{s.pairs, 2}}, demand{name: "pairwise", shape: slices.Concat(perPair, []int{c, c})},
		demand{name: "tables", shape: []int{max(1, s.lastAxis("tables", 3)), c, c}}, demand{"table_index", perPair, true},
		demand{"weights", perPair, true}, demand{"fixed", perPair, true}, demand{"required", perPair, true},
		demand{"max_degree", []int{s.nodes}, true},
	), s.orientLimits("max_degree")
}

// costArrays names the arrays of which one gives the pairs their costs.
var costArrays = []string{"pairwise", "table", "tables"}

// findLayout counts the candidate pairs, and returns the shape of an array that has an entry for each.
func (s *Set) findLayout() ([]int, error) {
	first := slices.IndexFunc(costArrays, s.has)
	costs := first >= 0
	switch {
	case costs && slices.ContainsFunc(costArrays[first+1:], s.has):
		return nil, errors.New("give pairwise, with a table for each pair, or one shared table, or several tables, but only one of these")
	case s.has("tables") != s.has("table_index"):
		return nil, errors.New("tables, of shape (tables, labels, labels), and table_index, which picks one for each pair, need each other")
	case s.has("pairs") && slices.Equal(s.shape("pairs"), []int{0}): // numpy.array([])
		for _, name := range []string{"pairs", "pairwise", "table", "tables"} {
			delete(s.arrays, name)
		}
		return []int{0}, nil
	case !costs && (s.has("pairs") || s.has("weights")):
		return nil, errors.New("the pairs have no costs; add pairwise, with a table for each pair, or one shared table")
	case len(s.shape("pairs")) == 2 && s.lastAxis("pairs", 2) == 2 && s.lastAxis("pairs", 1) != 2:
		return nil, fmt.Errorf("pairs: the shape is %s; expected a row (i, j) for each pair, so write pairs.T", ndarray.ShapeText(s.shape("pairs")))
	case s.has("pairs") && (len(s.shape("pairs")) < 2 || s.lastAxis("pairs", 1) != 2):
		return nil, fmt.Errorf("pairs: the shape is %s; expected a row (i, j) for each pair", ndarray.ShapeText(s.shape("pairs")))
	case s.has("pairs"):
		s.pairs = s.lastAxis("pairs", 2)
		return []int{s.pairs}, nil
	case costs:
		s.pairs = s.nodes * (s.nodes - 1) / 2
		if s.hasSparsePairs() {
			s.pairs = max(1, new(s.arrays["weights"]).StoredLen()) // Flags may mark more.
		}
	}
	return []int{s.nodes, s.nodes}, nil
}

// orientLimits makes a list of degree limits, one for each problem of a batch, into a column.
func (s *Set) orientLimits(name string) error {
	limits := s.arrays[name]
	if !s.batched || !slices.Equal(limits.Shape, []int{s.count}) {
		return nil
	}
	for k := range s.count {
		if s.count == s.nodes && limits.At(k) != limits.At(0) {
			return fmt.Errorf("%s: its %d limits could be for the problems or for the nodes; reshape it to (%[2]d, 1) or (1, %[2]d)", name, s.count)
		}
	}
	s.arrays[name] = limits.WithAxis(1)
	return nil
}

// fit checks an array, if it is there, and gives it a batch axis.
func (s *Set) fit(d demand) error {
	given, found := s.arrays[d.name]
	if !found {
		return nil
	}
	fitted, rank := given, len(d.shape)
	if len(given.Shape) == rank || d.scalar && len(given.Shape) == 0 {
		for len(fitted.Shape) <= rank {
			fitted = fitted.WithAxis(0)
		}
	}
	hasBatchAxis := len(fitted.Shape) == rank+1 && (fitted.Shape[0] == 1 || fitted.Shape[0] == s.count)
	if hasBatchAxis && (slices.Equal(fitted.Shape[1:], d.shape) || d.scalar && ndarray.Len(fitted.Shape[1:]) == 1) {
		s.arrays[d.name] = fitted
		return nil
	}
	expected := ndarray.ShapeText(d.shape)
	if s.batched {
		expected += " or " + ndarray.ShapeText(append([]int{s.count}, d.shape...))
	}
	nodes := fmt.Sprint(s.nodes, " nodes")
	if s.grid != nil {
		nodes = "a grid of " + ndarray.ShapeText(s.grid.shape)
	}
	return fmt.Errorf("%s: the shape is %s; expected %s, as unary has %s and %d labels",
		given.Name, ndarray.ShapeText(given.Shape), expected, nodes, s.labels)
}
