package star

import (
	"fmt"
	"math"
	"slices"

	"mrfopt/internal/costs/factor"
	"mrfopt/mrf"
)

// The best edges for given labels are a b-matching only where degree costs are convex. So a label with a row that is
// not convex becomes several labels, its sublabels, each of which allows one convex stretch of the row. That also
// tightens the LP.

// mostSublabels limits the labels of a node after splitting. Their number is a product over the node's ports.
const mostSublabels = 4096

// sublabel is a label with a range of degrees at each of the problem's ports.
type sublabel struct {
	label   int
	degrees []degreeRange
}

type degreeRange struct{ least, most int }

// restrict forbids the degrees outside the range.
func (r degreeRange) restrict(row []float64) {
	for d := range row {
		if d < r.least || d > r.most {
			row[d] = inf
		}
	}
}

// convexStretch returns the longest range of finite, convex costs that starts at the first finite one from degree d on.
// If there is none, least is past the row's end.
func convexStretch(row []float64, d int) degreeRange {
	const rounding = 1e-15
	for d < len(row) && row[d] == inf {
		d++
	}
	r := degreeRange{d, d}
	for ; r.most+1 < len(row) && row[r.most+1] < inf; r.most++ {
		if k := r.most; k > r.least && row[k-1]+row[k+1] < 2*row[k]-rounding*(math.Abs(row[k-1])+math.Abs(row[k+1])) {
			break
		}
	}
	return r
}

// stretches appends the convex stretches that cover a row's finite costs.
func stretches(out []degreeRange, row []float64) []degreeRange {
	for r := convexStretch(row, 0); r.least < len(row); r = convexStretch(row, r.most+1) {
		out = append(out, r)
	}
	return out
}

// stretchesAt returns the convex stretches of node i at a port under label a. It is valid until the next call.
func (c *compiler) stretchesAt(i int, id mrf.PortID, a int) []degreeRange {
	found := c.splitter.stretches[:0]
	if limit := c.limit(i, id); limit >= 2 && c.problem.Ports[id-1].HasCosts() {
		c.rows = c.rows[:0]
		found = stretches(found, c.portRow(i, id, a, limit))
	}
	if len(found) <= 1 {
		found = append(found[:0], degreeRange{0, math.MaxInt})
	}
	c.splitter.stretches = found
	return found
}

// sublabels returns the labels of node i after splitting, or nil if all its rows are convex.
func (c *compiler) sublabels(i int) ([]sublabel, error) {
	labels, ports, convex := len(c.problem.Unary[i]), len(c.problem.Ports), true
	for k := range ports {
		for a := 0; a < labels && convex && c.limit(i, mrf.PortID(k+1)) >= 2; a++ {
			convex = len(c.stretchesAt(i, mrf.PortID(k+1), a)) == 1
		}
	}
	if convex {
		return nil, nil
	}
	var all []sublabel
	for a := range labels {
		sublabels := []sublabel{{label: a}}
		for k := range ports {
			var longer []sublabel
			for _, stretch := range c.stretchesAt(i, mrf.PortID(k+1), a) {
				for _, p := range sublabels {
					longer = append(longer, sublabel{a, append(slices.Clip(p.degrees), stretch)})
				}
			}
			sublabels = longer
			if len(all)+len(sublabels) > min(labels+mostSublabels, mrf.MaxLabels) {
				return nil, fmt.Errorf("the degree costs of node %d fall into over %d convex stretches; method milp takes it", i, mostSublabels)
			}
		}
		all = append(all, sublabels...)
	}
	return all, nil
}

// split says where the sublabels of one of the problem's nodes are.
type split struct {
	// node is the model's node whose labels are the sublabels.
	node   int32
	labels *labelMap
}

// labelMap has the problem's label for each sublabel. Nodes that split alike share one.
type labelMap struct{ of []uint16 }

// splitter holds the label maps, and the tables that have been expanded to the sublabels.
type splitter struct {
	maps      map[string]*labelMap
	tables    map[expansion]*mrf.Table
	stretches []degreeRange
}

type expansion struct {
	table      *mrf.Table
	rows, cols *labelMap
}

// recordSplit notes that the next node holds the sublabels of the problem's node i, and returns their costs.
func (c *compiler) recordSplit(i int, costs []float64, sublabels []sublabel) []float64 {
	if c.splits == nil {
		c.splits, c.splitter.maps, c.splitter.tables = map[int]split{}, map[string]*labelMap{}, map[expansion]*mrf.Table{}
	}
	labels, sublabelCosts := make([]uint16, len(sublabels)), make([]float64, len(sublabels))
	for k, p := range sublabels {
		labels[k], sublabelCosts[k] = uint16(p.label), costs[p.label]
	}
	key := fmt.Sprint(labels)
	if c.splitter.maps[key] == nil {
		c.splitter.maps[key] = &labelMap{labels}
	}
	c.splits[i] = split{int32(c.Nodes()), c.splitter.maps[key]}
	return sublabelCosts
}

// expanded returns the table with a row and a column for each sublabel. A nil map leaves that side as it is.
func (s *splitter) expanded(table *mrf.Table, rows, cols *labelMap) *mrf.Table {
	if rows == nil && cols == nil {
		return table
	}
	key := expansion{table, rows, cols}
	if s.tables[key] == nil {
		s.tables[key] = mrf.NewTable("", rows.size(table.Rows), cols.size(table.Cols), func(a, b int) float64 {
			return table.Cost[rows.label(a)*table.Cols+cols.label(b)]
		})
	}
	return s.tables[key]
}

func (m *labelMap) size(unsplit int) int {
	if m == nil {
		return unsplit
	}
	return len(m.of)
}

func (m *labelMap) label(sublabel int) int {
	if m == nil {
		return sublabel
	}
	return int(m.of[sublabel])
}

// tie returns the term that makes the split's node take a sublabel of node i's label.
func (s split) tie(i, labels int) Term {
	table := mrf.NewTable("", labels, len(s.labels.of), func(a, sublabel int) float64 {
		if s.labels.label(sublabel) == a {
			return 0
		}
		return inf
	})
	return Term{Term: factor.Term{Scope: []int{i, int(s.node)}, Sizes: []int{table.Rows, table.Cols}, Table: table.Cost, Weight: 1}}
}

// sublabelFor returns a sublabel of label a, if possible one that allows the given degrees of the ports.
func (s split) sublabelFor(m *Model, a int, degree []int32) int {
	for sublabel, label := range s.labels.of {
		if int(label) == a && m.OfNode(m.Unary, s.node)[sublabel]+m.degreeCost(s.node, sublabel, degree) < inf {
			return sublabel
		}
	}
	return slices.Index(s.labels.of, uint16(a))
}
