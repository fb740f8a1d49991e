// Package mrf describes inference problems and their answers.
//
// A problem asks for a label y_i for each node and a set E of optional pairs, with at most h_i of them at node i,
// that minimise
//
//	Σ_i θ_i(y_i) + Σ_{(i,j) ∈ E} θ_ij(y_i, y_j) + Σ_{fixed pairs and factors f} θ_f(y_f).
//
// With ports, a node has several degrees, each with its own limit and with a cost that may depend on the label.
// Linear constraints may rule out further answers.
//
// Every number is a cost, never a probability. A cost of +Inf forbids a label, an edge under those labels, or, in a
// fixed pair or factor, the labels together.
package mrf

import (
	"math"
	"slices"
	"sync"
)

// Problem is a Markov random field whose graph is partly or wholly unknown. Solvers never modify it.
type Problem struct {
	// ID is copied to the result.
	ID string
	// NumericID says that ID is the text of a number, which files hold without quotes. It is copied to the result.
	NumericID bool
	// Labels optionally names the labels; label a of every node is Labels[a].
	Labels []string
	// Unary[i][a] is the cost of label a at node i. Nodes may have different label counts.
	Unary [][]float64
	// MaxDegree limits the optional pairs with no ports that are chosen at a node: one entry for all nodes, or one for
	// each. It may be empty when there is no such pair.
	MaxDegree []int
	// Ports lists the named sides of the nodes. AddPort appends one.
	Ports []Port
	// Pairs lists the candidate edges and the fixed ones. Two nodes share at most one pair.
	Pairs []Pair
	// PairRows has each pair's row in the array that it was read from, if padding lay between them. It is ignored unless
	// it has an entry for each pair.
	PairRows []int
	// Factors are fixed terms over any number of nodes.
	Factors []Factor
	// Constraints are linear rows that every answer must meet.
	Constraints []Constraint
	// Positions (x, y), their Depths (z) and Boxes (left, top, width, height) are empty or have an entry for each node.
	// Solving ignores them.
	Positions [][2]float64
	Depths    []float64
	Boxes     [][4]float64
	// Shape is empty, or says that the nodes are the pixels of an image (height, width) or of a volume (depth, height,
	// width), the last axis changing fastest. It adds no pair, and is copied to the result.
	Shape []int
}

// Pair is a cost on the labels of two nodes. The rows of its table belong to I, also when I > J.
type Pair struct {
	I, J int
	Cost Weighted
	// Fixed makes the pair always paid and exempt from the degree limit.
	Fixed bool
	// Required makes an optional pair always chosen. Unlike a fixed pair, it counts toward the degree.
	Required bool
	// Ports says where an optional pair attaches at I and at J. By default it counts toward Problem.MaxDegree.
	Ports [2]PortID
}

// Table is a matrix of costs. Any number of pairs may share one.
type Table struct {
	// Name is the table's key in files. It may be empty.
	Name       string
	Rows, Cols int
	// Cost holds the rows one after another.
	Cost []float64
}

// NewTable returns the rows × cols table whose entries are cost(a, b).
func NewTable(name string, rows, cols int, cost func(a, b int) float64) *Table {
	t := &Table{Name: name, Rows: rows, Cols: cols, Cost: make([]float64, rows*cols)}
	for k := range t.Cost {
		t.Cost[k] = cost(k/cols, k%cols)
	}
	return t
}

// Times returns the table scaled by weight, without copying it. The weight +Inf forbids an optional pair under all
// labels: it gives a shared table of +Inf, which must not be changed, so that no solver meets 0 × Inf.
func (t *Table) Times(weight float64) Weighted {
	if weight > math.MaxFloat64 {
		return t.forbidding()
	}
	return Weighted{Table: t, Weight: weight, weightGiven: true}
}

// forbiddingTables maps a shape to its table of +Inf.
var forbiddingTables sync.Map

func (t *Table) forbidding() Weighted {
	shape := [3]int{t.Rows, t.Cols, len(t.Cost)}
	table, known := forbiddingTables.Load(shape)
	if !known {
		costs := slices.Repeat([]float64{math.Inf(1)}, len(t.Cost))
		table, _ = forbiddingTables.LoadOrStore(shape, &Table{Rows: t.Rows, Cols: t.Cols, Cost: costs})
	}
	return Weighted{Table: table.(*Table), Weight: 1, forbidden: true}
}

// Weighted is a table times a weight, as Table.Times returns it. An infinite entry stays infinite under a weight of
// zero; a negative weight on such a table is invalid. A weight of zero is valid only if it comes from Times.
type Weighted struct {
	Table  *Table
	Weight float64
	// weightGiven tells a weight of zero from a weight that a literal left out, which would silently erase the pair.
	weightGiven bool
	forbidden   bool
}

// Forbidden reports whether Times was given the weight +Inf.
func (w Weighted) Forbidden() bool { return w.forbidden }

// At returns the cost of row a and column b.
func (w Weighted) At(a, b int) float64 { return Weigh(w.Weight, w.Table.Cost[a*w.Table.Cols+b]) }

// Weigh returns weight × cost, except that +Inf stays +Inf.
func Weigh(weight, cost float64) float64 {
	if cost > math.MaxFloat64 {
		return cost
	}
	return weight * cost
}

// Factor is a fixed cost on the labels of the nodes in Scope. Exactly one of Cost and Potts is set.
type Factor struct {
	Scope []int
	// Cost has an entry for each joint labelling, the last node of Scope changing fastest.
	// Factors may share the slice.
	Cost  []float64
	Potts *Potts
}

// Potts is a Pⁿ Potts cost: Uniform[a] when all nodes take label a, and Mixed otherwise.
// Every node in its scope has len(Uniform) labels.
type Potts struct {
	Uniform []float64
	Mixed   float64
}

// At returns the cost when each node i of scope has the label labels[i].
func (p *Potts) At(scope, labels []int) float64 {
	first := labels[scope[0]]
	for _, i := range scope[1:] {
		if labels[i] != first {
			return p.Mixed
		}
	}
	return p.Uniform[first]
}

// AddPosition appends the two or three coordinates of the next node.
func (p *Problem) AddPosition(coordinates []float64) {
	p.Positions, p.Depths = append(p.Positions, [2]float64(coordinates)), append(p.Depths, coordinates[2:]...)
}

// Position returns the two or three coordinates of node i.
func (p *Problem) Position(i int) []float64 {
	if len(p.Depths) == 0 {
		return p.Positions[i][:]
	}
	return append(p.Positions[i][:], p.Depths[i])
}

// Degree returns the most optional pairs with no ports that node i may have.
func (p *Problem) Degree(i int) int {
	if len(p.MaxDegree) == 0 {
		return 0
	}
	port := p.Port(DefaultPort)
	return port.maxDegree(i)
}
