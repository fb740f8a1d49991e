package mrf

import (
	"fmt"
	"math"
	"slices"

	"mrfopt/internal/base/pages"
	"mrfopt/internal/costs/exactsum"
)

// Grid is an image or a volume whose neighbouring pixels are fixed pairs. It states a Problem without listing those.
type Grid struct {
	// These are as in Problem. Shape is not empty.
	ID        string
	NumericID bool
	Labels    []string
	Shape     []int
	// Unary has the costs of each pixel's labels, one pixel after another. All pixels have the same labels.
	Unary      []float64
	Directions []Direction
}

// Direction is the pairs that join each pixel to one of its neighbours.
type Direction struct {
	// Step leads to a neighbour that comes later, by −1, 0 or 1 slices, rows and columns.
	Step  [3]int
	Table *Table
	// Weights has one weight for all pairs, or for each pixel that of the pair that starts there.
	Weights []float64
}

// Size returns the depth, the height and the width. An image has the depth 1.
func (g *Grid) Size() [3]int {
	size := [3]int{1}
	copy(size[len(size)-len(g.Shape):], g.Shape)
	return size
}

// Counts returns the number of pixels, and that of the labels at each.
func (g *Grid) Counts() (pixels, labels int) {
	size := g.Size()
	pixels = size[0] * size[1] * size[2]
	return pixels, len(g.Unary) / pixels
}

// run is the pairs of one direction that start in one row: pixel i and i + offset, for from ≤ i < to.
type run struct {
	*Direction
	from, to, offset int
}

func (r *run) weight(i int) float64 { return r.Weights[min(i, len(r.Weights)-1)] }

// rows yields the first pixel of each row, and its runs.
func (g *Grid) rows(yield func(int, []run) bool) {
	size := g.Size()
	depth, height, width := size[0], size[1], size[2]
	var runs []run
	for row := range depth * height {
		runs = runs[:0]
		for k := range g.Directions {
			step := g.Directions[k].Step
			if z, y := row/height+step[0], row%height+step[1]; z < depth && y >= 0 && y < height {
				from, to := row*width+max(-step[2], 0), (row+1)*width-max(step[2], 0)
				runs = append(runs, run{&g.Directions[k], from, to, (step[0]*height+step[1])*width + step[2]})
			}
		}
		if !yield(row*width, runs) {
			return
		}
	}
}

// appendRow appends the pairs of a row, pixel by pixel.
func (g *Grid) appendRow(pairs []Pair, first int, runs []run) []Pair {
	for i := first; i < first+g.Shape[len(g.Shape)-1]; i++ {
		for k := range runs {
			if r := &runs[k]; r.from <= i && i < r.to {
				pairs = append(pairs, Pair{I: i, J: i + r.offset, Cost: r.Table.Times(r.weight(i)), Fixed: true})
			}
		}
	}
	return pairs
}

// pairsByRow yields the pairs of each row, in a list that it reuses.
func (g *Grid) pairsByRow(yield func([]Pair) bool) {
	var pairs []Pair
	for first, runs := range g.rows {
		if pairs = g.appendRow(pairs[:0], first, runs); !yield(pairs) {
			return
		}
	}
}

// nodes is Problem without the pairs.
func (g *Grid) nodes() *Problem {
	pixels, labels := g.Counts()
	return &Problem{
		ID: g.ID, NumericID: g.NumericID, Labels: g.Labels, Shape: g.Shape,
		Unary: slices.AppendSeq(pages.Make[[]float64](pixels)[:0], slices.Chunk(g.Unary, labels)),
	}
}

// Problem lists the nodes and pairs of a grid whose arrays have the right lengths. The two share their costs.
func (g *Grid) Problem() *Problem {
	p := g.nodes()
	p.Pairs = pages.Make[Pair](len(p.Unary) * len(g.Directions))[:0]
	for first, runs := range g.rows {
		p.Pairs = g.appendRow(p.Pairs, first, runs)
	}
	return p
}

// Validate returns a *FieldError for the first fault, or nil. A fault in the costs is named as in g.Problem.
func (g *Grid) Validate() error {
	pixels := 1.0
	for _, length := range g.Shape {
		pixels *= float64(max(length, 0))
	}
	if len(g.Shape) < 2 || len(g.Shape) > 3 || len(g.Unary) == 0 || math.Mod(float64(len(g.Unary)), pixels) != 0 {
		return &FieldError{"shape", fmt.Sprintf("%v does not fit %d costs of labels", g.Shape, len(g.Unary))}
	}
	_, labels := g.Counts()
	_, cause := checkCosts(g.Unary)
	plain := cause == "" && pixels <= MaxNodes && labels <= MaxLabels && (len(g.Labels) == 0 || len(g.Labels) >= labels)
	for k, d := range g.Directions {
		repeated := slices.ContainsFunc(g.Directions[:k], func(other Direction) bool { return other.Step == d.Step })
		switch step := d.Step[:]; {
		case repeated || slices.Min(step) < -1 || slices.Max(step) > 1 || slices.Compare(step, []int{0, 0, 0}) <= 0:
			return &FieldError{at("directions", k, ".step"), fmt.Sprintf("%v is repeated, or leads to no later neighbour", step)}
		case d.Table == nil || d.Table.Rows != labels || d.Table.Cols != labels || len(d.Table.Cost) != labels*labels:
			return &FieldError{at("directions", k, ".table"), fmt.Sprintf("expected %d x %[1]d costs", labels)}
		case len(d.Weights) != 1 && float64(len(d.Weights)) != pixels:
			return &FieldError{at("directions", k, ".weights"), fmt.Sprintf("%d weights for %.0f pixels", len(d.Weights), pixels)}
		}
		plain = plain && areFinite(d.Table.Cost) && areFinite(d.Weights)
	}
	if plain {
		return nil
	}
	return g.validateTerms()
}

// validateTerms is g.Problem().Validate, in far less memory.
func (g *Grid) validateTerms() error {
	p, tables, e := g.nodes(), tableChecker{}, 0
	if err := p.Validate(); err != nil {
		return err
	}
	for pairs := range g.pairsByRow {
		for k := range pairs {
			if field, cause := tables.check(p, &pairs[k]); cause != "" {
				if field[0] == '.' {
					field = at("pairs", e+k, field)
				}
				return &FieldError{field, cause}
			}
		}
		e += len(pairs)
	}
	return nil
}

func areFinite(costs []float64) bool {
	return !slices.ContainsFunc(costs, func(cost float64) bool { return !(math.Abs(cost) <= MaxCost) })
}

// Energy is Problem.Energy, for a valid grid and one of its labels at each pixel.
func (g *Grid) Energy(labels []int) float64 {
	var energy exactsum.Sum
	_, count := g.Counts()
	for i, a := range labels {
		energy.Add(g.Unary[i*count+a])
	}
	for _, runs := range g.rows {
		for _, r := range runs {
			for i := r.from; i < r.to; i++ {
				if cost := r.Table.Cost[labels[i]*count+labels[i+r.offset]]; cost != 0 {
					energy.Add(Weigh(r.weight(i), cost))
				}
			}
		}
	}
	return energy.Value()
}

// Stakes is Problem.Stakes.
func (g *Grid) Stakes() Stakes { return stakesOf(g) }

func (g *Grid) survey(ceiling float64) survey {
	pixels, labels := g.Counts()
	s := newSurvey(pixels, ceiling)
	for i := range pixels {
		s.addNode(i, g.Unary[i*labels:][:labels])
	}
	for pairs := range g.pairsByRow {
		s.addPairs(&Problem{Pairs: pairs})
	}
	s.Floor = s.Constant
	s.sumNodes()
	return s
}

func (g *Grid) eachTable(visit func(costs []float64, weight float64)) {
	_, labels := g.Counts()
	for costs := range slices.Chunk(g.Unary, labels) {
		visit(costs, 1)
	}
	for pairs := range g.pairsByRow {
		(&Problem{Pairs: pairs}).eachTable(visit)
	}
}
