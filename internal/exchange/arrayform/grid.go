package arrayform

import (
	"errors"
	"fmt"
	"slices"
	"strings"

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

// gridCosts is the costs of the pairs in one direction.
type gridCosts struct {
	table *mrf.Table
	step  [3]int
	// The pair that starts at a pixel has the product of these weights, which have three axes.
	weights []shifted
}

// shifted is an array whose entry for a pixel stands at that pixel's place plus shift.
type shifted struct {
	ndarray.Array
	shift [3]int
}

func (d *decoder) gridCosts() []gridCosts {
	tables, all := d.sharedTables(), make([]gridCosts, len(d.grid.directions))
	for k, along := range d.grid.directions {
		costs := &all[k]
		costs.table, costs.step = tables[min(k, len(tables)-1)], along.step
		if d.has("weights") {
			costs.weights = append(costs.weights, shifted{Array: d.part("weights").Sub(k)})
		}
		if d.has(along.name) {
			own := shifted{Array: *d.part(along.name)}
			if !slices.Equal(own.Shape, d.grid.shape) { // It has no entries for the pairs that would leave the grid.
				own.shift = [3]int{0, min(0, along.step[1]), min(0, along.step[2])}
			}
			costs.weights = append(costs.weights, own)
		}
		for w := 0; w < len(costs.weights) && len(d.grid.shape) == 2; w++ {
			costs.weights[w].Array = costs.weights[w].WithAxis(0)
		}
	}
	return all
}

// addGridPairs lists the pairs of neighbours, pixel by pixel.
func (d *decoder) addGridPairs() {
	size := [3]int{1}
	copy(size[len(size)-len(d.grid.shape):], d.grid.shape)
	depth, height, width := size[0], size[1], size[2]
	all, pairs := d.gridCosts(), make([]mrf.Pair, 0, d.pairs)
	for i := range d.nodes {
		z, y, x := i/(height*width), i/width%height, i%width
		for k := range all {
			costs := &all[k]
			toZ, toY, toX := z+costs.step[0], y+costs.step[1], x+costs.step[2]
			if toZ == depth || toY < 0 || toY == height || toX < 0 || toX == width {
				continue
			}
			weight := 1.0
			for w := range costs.weights {
				weights := &costs.weights[w]
				weight *= weights.At(z, y+weights.shift[1], x+weights.shift[2])
			}
			pairs = append(pairs, mrf.Pair{I: i, J: (toZ*height+toY)*width + toX, Cost: costs.table.Times(weight), Fixed: true})
		}
	}
	d.p.Pairs = pairs
}

// pixel returns the index of node i in the grid, as in "[2, 7]".
func (g *grid) pixel(i int) string {
	index := make([]int, len(g.shape))
	for axis, length := range slices.Backward(g.shape) {
		index[axis], i = i%length, i/length
	}
	return strings.ReplaceAll(fmt.Sprint(index), " ", ", ")
}
