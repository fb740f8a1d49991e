package arrayform

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mrfopt/internal/base/pages"
	"mrfopt/internal/exchange/ndarray"
	"mrfopt/mrf"
)

// direction leads from a pixel to a neighbour that comes later in C order.
type direction struct {
	name string // of the array of its weights
	step [3]int // in slices, rows and columns
}

// directions lists the 13 directions of a volume.
var directions = [...]direction{
	{"weights_right", [3]int{0, 0, 1}}, {"weights_down", [3]int{0, 1, 0}}, {"weights_next", [3]int{1, 0, 0}},
	{"weights_down_right", [3]int{0, 1, 1}}, {"weights_down_left", [3]int{0, 1, -1}},
	{"weights_next_right", [3]int{1, 0, 1}}, {"weights_next_left", [3]int{1, 0, -1}},
	{"weights_next_down", [3]int{1, 1, 0}}, {"weights_next_up", [3]int{1, -1, 0}},
	{"weights_next_down_right", [3]int{1, 1, 1}}, {"weights_next_down_left", [3]int{1, 1, -1}},
	{"weights_next_up_right", [3]int{1, -1, 1}}, {"weights_next_up_left", [3]int{1, -1, -1}},
}

// neighbourhoods maps a pixel's number of neighbours to its directions.
var neighbourhoods = map[float64][]direction{
	4: directions[:2], 8: slices.Concat(directions[:2], directions[3:5]),
	6: directions[:3], 18: directions[:9], 26: directions[:],
}

func isDirectionName(name string) bool {
	return strings.HasPrefix(name, "weights_") && slices.ContainsFunc(directions[:], func(d direction) bool { return d.name == name })
}

// grid is an image or a volume whose neighbouring pixels are fixed pairs.
type grid struct {
	shape      []int
	directions []direction
}

// steps returns a direction's step along each axis of the grid.
func (g *grid) steps(d *direction) []int { return d.step[len(d.step)-len(g.shape):] }

// pairShape returns the shape of an array with an entry for each pair in a direction.
func (g *grid) pairShape(d *direction) []int {
	shape := slices.Clone(g.shape)
	for axis, step := range g.steps(d) {
		shape[axis] -= step * step
	}
	return shape
}

// findGrid reads the neighbourhood, and returns the axes of unary that run over the pixels.
func (s *Set) findGrid() ([]int, error) {
	neighbours := s.arrays["grid"]
	if ndarray.Len(neighbours.Shape) != 1 || neighbourhoods[neighbours.At()] == nil {
		return nil, errors.New("grid: expected the number of neighbours of a pixel: 4 or 8 in an image, and 6, 18 or 26 in a volume")
	}
	delete(s.arrays, "grid")
	s.grid = &grid{directions: neighbourhoods[neighbours.At()]}
	axes, expected := 2, "(height, width, labels)"
	if slices.Contains(s.grid.directions, directions[2]) {
		axes, expected = 3, "(depth, height, width, labels)"
	}
	unary := s.shape("unary")
	if len(unary) != axes+1 && len(unary) != axes+2 {
		return nil, fmt.Errorf("unary: the shape is %s; grid=%g needs %s, or a batch of those", ndarray.ShapeText(unary), neighbours.At(), expected)
	}
	s.grid.shape = unary[len(unary)-1-axes : len(unary)-1]
	return s.grid.shape, nil
}

// gridDemands counts the pairs of the grid, and returns the shapes of the arrays that give their costs.
func (s *Set) gridDemands() ([]demand, error) {
	if err := s.checkGridArrays(); err != nil {
		return nil, err
	}
	g := s.grid
	count := len(g.directions)
	demands := []demand{
		{"weights", slices.Concat([]int{count}, g.shape), true}, {name: "tables", shape: []int{count, s.labels, s.labels}}, {name: "fixed"},
	}
	for _, d := range g.directions {
		shape := g.pairShape(&d)
		s.pairs += ndarray.Len(shape)
		given := s.shape(d.name)
		if slices.Equal(given[max(0, len(given)-len(shape)):], g.shape) {
			shape = g.shape
		}
		demands = append(demands, demand{d.name, shape, true})
	}
	if s.pairs > mrf.MaxPairs {
		return nil, fmt.Errorf("grid: it has %d pairs; the limit is %d", s.pairs, mrf.MaxPairs)
	}
	return demands, nil
}

// checkGridArrays refuses the arrays that have no meaning on a grid, and asks for those that are missing.
func (s *Set) checkGridArrays() error {
	if len(s.ports) > 0 {
		return s.strayPort(s.ports[0])
	}
	for _, name := range []string{"pairs", "pairwise", "table_index", "max_degree", "required", "ports", "shape"} {
		if s.has(name) {
			return fmt.Errorf("%s: it does not go with grid, whose pairs are the neighbouring pixels and are always paid; "+
				"leave it out, or write unary.reshape(-1, %d) and list the pairs", name, s.labels)
		}
	}
	if fixed, given := s.arrays["fixed"]; given && slices.ContainsFunc(fixed.Floats(), func(x float64) bool { return x == 0 || !isFlag(x) }) {
		return errors.New("fixed: the pairs of a grid are always paid; leave it out")
	}
	if s.has("table") == s.has("tables") {
		return fmt.Errorf("a grid needs either table, such as 1 - numpy.eye(%d), or tables with one for each direction", s.labels)
	}
	given := slices.IndexFunc(directions[:], func(d direction) bool { return s.has(d.name) })
	for _, d := range directions {
		used := slices.Contains(s.grid.directions, d)
		if s.has(d.name) && !used {
			return fmt.Errorf("%s: grid=%d has no such direction", d.name, 2*len(s.grid.directions))
		}
		if used && given >= 0 && !s.has(d.name) {
			return fmt.Errorf("%s: missing, though %s is given; each direction needs weights, for which one number will do", d.name, directions[given].name)
		}
	}
	return nil
}

// Grid is Problem with no pairs listed. It returns nil unless the problem is a grid with no other terms.
func (s *Set) Grid(k int, id string) (*mrf.Grid, error) {
	if s.grid == nil || slices.ContainsFunc([]string{"factors", "constraints", matrixName, minName, maxName, "positions", "boxes"}, s.has) {
		return nil, nil
	}
	d := decoder{Set: s, index: k, p: &mrf.Problem{ID: id}}
	d.describe()
	g := d.asGrid()
	if g.Validate() != nil {
		_, err := s.Problem(k, id) // It words the fault.
		return nil, err
	}
	return g, nil
}

func (d *decoder) asGrid() *mrf.Grid {
	g := &mrf.Grid{ID: d.p.ID, NumericID: d.p.NumericID, Labels: d.p.Labels, Shape: slices.Clone(d.grid.shape), Unary: d.floats("unary")}
	tables := d.sharedTables()
	for k, along := range d.grid.directions {
		weights := []float64{1}
		if d.has("weights") {
			weights = d.part("weights").Sub(k).SharedFloats()
		}
		if d.has(along.name) {
			weights = timesOwn(weights, *d.part(along.name), along.step, g.Size())
		}
		g.Directions = append(g.Directions, mrf.Direction{Step: along.step, Table: tables[min(k, len(tables)-1)], Weights: weights})
	}
	return g
}

// timesOwn multiplies one weight, or one for each pixel, by the weights of a direction. Those are one number, or have an
// entry for each pixel, or for each pixel whose pair does not leave the grid.
func timesOwn(weights []float64, own ndarray.Array, step, size [3]int) []float64 {
	if len(own.Shape) == 2 {
		own = own.WithAxis(0)
	}
	if len(weights) == 1 && ndarray.Len(own.Shape) == 1 {
		return []float64{weights[0] * own.At()}
	}
	var first [3]int
	extent := size
	for axis, along := range step {
		if ndarray.Len(own.Shape) != 1 && own.Shape[axis] < size[axis] {
			first[axis], extent[axis] = max(0, -along), own.Shape[axis]
		}
	}
	product := pages.Make[float64](size[0] * size[1] * size[2])
	for z := range extent[0] {
		for y := range extent[1] {
			row, start := own.Sub(z).Sub(y).SharedFloats(), (z*size[1]+y+first[1])*size[2]+first[2]
			for x := range extent[2] {
				product[start+x] = row[min(x, len(row)-1)] * weights[min(start+x, len(weights)-1)]
			}
		}
	}
	return product
}

// pixel returns the index of node i in the grid, as in "[2, 7]".
func (g *grid) pixel(i int) string {
	index := make([]int, len(g.shape))
	for axis, length := range slices.Backward(g.shape) {
		index[axis], i = i%length, i/length
	}
	return strings.ReplaceAll(fmt.Sprint(index), " ", ", ")
}
