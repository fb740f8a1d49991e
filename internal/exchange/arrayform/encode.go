package arrayform

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"mrfopt/internal/exchange/ndarray"
	"mrfopt/mrf"
)

// CheckPadding refuses arrays of total entries in all, if far fewer of them are used.
func CheckPadding(total, used int) error {
	const alwaysAllowed = 1 << 26
	if total-used > max(alwaysAllowed, 10*used) {
		return fmt.Errorf("the arrays would need %d entries of padding", total-used)
	}
	return nil
}

// Encode returns arrays in which every answer to p has the same energy. A node with fewer labels than the others gets
// forbidden ones. It refuses an invalid problem.
func Encode(p *mrf.Problem) ([]ndarray.Array, error) {
	if err := p.Validate(); err != nil {
		return nil, err
	}
	e := encoder{p: p, labels: max(1, longest(p.Unary))}
	e.findTables()
	if err := cmp.Or(e.checkPadding(), e.addLists()); err != nil {
		return nil, fmt.Errorf("the nodes differ so much in their labels or degrees that %w", err)
	}
	e.addNodes()
	e.addPairs()
	e.addPorts()
	return e.arrays, nil
}

type encoder struct {
	p      *mrf.Problem
	labels int
	// tables lists the distinct tables, and tableIndex the one of each pair.
	tables     []*mrf.Table
	tableIndex []int
	arrays     []ndarray.Array
}

func (e *encoder) add(a ndarray.Array) { e.arrays = append(e.arrays, a) }

func longest[T any](rows [][]T) (length int) {
	for _, row := range rows {
		length = max(length, len(row))
	}
	return length
}

// padded returns the rows one after another, each lengthened to width with the filler.
func padded[T any](rows [][]T, width int, filler T) []T {
	values := slices.Repeat([]T{filler}, len(rows)*width)
	for r, row := range rows {
		copy(values[r*width:], row)
	}
	return values
}

// paddedCosts is padded with costs that forbid.
func paddedCosts(rows [][]float64, width int) []float64 { return padded(rows, width, math.Inf(1)) }

// collect returns f of each element.
func collect[T, U any](elements []T, f func(T) U) []U {
	values := make([]U, len(elements))
	for k, element := range elements {
		values[k] = f(element)
	}
	return values
}

func (e *encoder) findTables() {
	known := map[*mrf.Table]int{}
	for _, pair := range e.p.Pairs {
		k, met := known[pair.Cost.Table]
		if !met {
			k = len(e.tables)
			known[pair.Cost.Table], e.tables = k, append(e.tables, pair.Cost.Table)
		}
		e.tableIndex = append(e.tableIndex, k)
	}
}

func (e *encoder) checkPadding() error {
	used := 0
	for _, costs := range e.p.Unary {
		used += len(costs)
	}
	for _, table := range e.tables {
		used += len(table.Cost)
	}
	total := (len(e.p.Unary) + len(e.tables)*e.labels) * e.labels
	for _, port := range e.p.Ports {
		rows, degrees := e.nodeCostShape(&port)
		total += len(port.NodeCost) * rows * degrees
		for _, own := range port.NodeCost {
			used += len(own.Cost)
		}
	}
	return CheckPadding(total, used)
}

func (e *encoder) addNodes() {
	p, n := e.p, len(e.p.Unary)
	if p.ID != "" {
		e.add(IDs([]mrf.Result{{ID: p.ID, NumericID: p.NumericID}}))
	}
	e.add(ndarray.Of("unary", paddedCosts(p.Unary, e.labels), n, e.labels))
	e.addLimits("max_degree", p.MaxDegree)
	if len(p.Labels) > 0 {
		e.add(ndarray.Of("labels", p.Labels[:e.labels], e.labels))
	}
	if len(p.Shape) > 0 {
		e.add(ndarray.OfInts("shape", p.Shape, len(p.Shape)))
	}
	var positions, boxes []float64
	for i := range p.Positions {
		positions = append(positions, p.Position(i)...)
	}
	for i := range p.Boxes {
		boxes = append(boxes, p.Boxes[i][:]...)
	}
	if positions != nil {
		e.add(ndarray.Of("positions", positions, n, len(positions)/n))
	}
	if boxes != nil {
		e.add(ndarray.Of("boxes", boxes, n, 4))
	}
}

func (e *encoder) addLimits(name string, limits []int) {
	if len(limits) == 1 {
		e.add(ndarray.OfInts(name, limits))
	} else if len(limits) > 1 {
		e.add(ndarray.OfInts(name, limits, len(limits)))
	}
}

func (e *encoder) addPairs() {
	m, c := len(e.p.Pairs), e.labels
	if m == 0 {
		return
	}
	e.add(nodePairs("pairs", collect(e.p.Pairs, func(pair mrf.Pair) [2]int { return [2]int{pair.I, pair.J} }), m))
	costs := make([]float64, len(e.tables)*c*c)
	for k, table := range e.tables {
		for a := range table.Rows {
			copy(costs[(k*c+a)*c:], table.Cost[a*table.Cols:][:table.Cols])
		}
	}
	switch len(e.tables) {
	case 1:
		e.add(ndarray.Of("table", costs, c, c))
	case m:
		e.add(ndarray.Of("pairwise", costs, m, c, c))
	default:
		e.add(ndarray.Of("tables", costs, len(e.tables), c, c))
		e.add(ndarray.OfInts("table_index", e.tableIndex, m))
	}
	addPerPair(e, "weights", 1, func(pair mrf.Pair) float64 { return pair.Cost.Weight })
	addPerPair(e, "fixed", false, func(pair mrf.Pair) bool { return pair.Fixed })
	addPerPair(e, "required", false, func(pair mrf.Pair) bool { return pair.Required })
}

// addPerPair adds an array with a value for each pair, unless all of them have the usual one.
func addPerPair[T ndarray.Entry](e *encoder, name string, usual T, of func(mrf.Pair) T) {
	values := collect(e.p.Pairs, of)
	if slices.ContainsFunc(values, func(value T) bool { return value != usual }) {
		e.add(ndarray.Of(name, values, len(values)))
	}
}

func (e *encoder) addPorts() {
	if len(e.p.Ports) == 0 {
		return
	}
	e.add(e.attachments())
	for _, port := range e.p.Ports {
		width := max(1, longest(port.Cost))
		if len(port.Cost) == 1 {
			e.add(ndarray.Of(port.Name+costSuffix, paddedCosts(port.Cost, width), width))
		} else if len(port.Cost) > 1 {
			e.add(ndarray.Of(port.Name+costSuffix, paddedCosts(port.Cost[:e.labels], width), e.labels, width))
		}
		if len(port.NodeCost) > 0 {
			e.add(e.nodeCosts(&port))
		}
		if len(port.Weight) > 0 {
			e.add(ndarray.Of(port.Name+weightSuffix, port.Weight, len(port.Weight)))
		}
		e.addLimits(port.Name+limitSuffix, port.MaxDegree)
	}
}

// nodeCostShape returns the rows and the degrees that hold any node's own costs at a port.
func (e *encoder) nodeCostShape(port *mrf.Port) (rows, degrees int) {
	rows = 1
	for _, own := range port.NodeCost {
		degrees = max(degrees, own.Degrees)
		if len(own.Cost) > own.Degrees {
			rows = e.labels
		}
	}
	return rows, degrees
}

func (e *encoder) nodeCosts(port *mrf.Port) ndarray.Array {
	rows, degrees := e.nodeCostShape(port)
	costs := slices.Repeat([]float64{math.Inf(1)}, len(port.NodeCost)*rows*degrees)
	for i, own := range port.NodeCost {
		for a := range min(rows, len(e.p.Unary[i])) {
			copy(costs[(i*rows+a)*degrees:], own.Row(a))
		}
	}
	return ndarray.Of(port.Name+costSuffix, costs, len(port.NodeCost), rows, degrees)
}

// attachments returns the array ports. It is one row if that suits every optional pair and names every port.
func (e *encoder) attachments() ndarray.Array {
	p := e.p
	names := func(pair *mrf.Pair) []string { return []string{p.Port(pair.Ports[0]).Name, p.Port(pair.Ports[1]).Name} }
	first := slices.IndexFunc(p.Pairs, func(pair mrf.Pair) bool { return !pair.Fixed })
	if first >= 0 {
		row := names(&p.Pairs[first])
		differs := func(pair mrf.Pair) bool { return !pair.Fixed && pair.Ports != p.Pairs[first].Ports }
		unnamed := func(port mrf.Port) bool { return !slices.Contains(row, port.Name) }
		if !slices.ContainsFunc(p.Pairs, differs) && !slices.ContainsFunc(p.Ports, unnamed) {
			return ndarray.Of("ports", row, 2)
		}
	}
	if len(p.Pairs) == 0 {
		return ndarray.Of[string]("ports", nil, 0)
	}
	var rows []string
	for k := range p.Pairs {
		rows = append(rows, names(&p.Pairs[k])...)
	}
	return ndarray.Of("ports", rows, len(p.Pairs), 2)
}
