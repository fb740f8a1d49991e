package mrf

import (
	"fmt"
	"math"
)

// Limits on a valid problem.
const (
	MaxNodes  = 50_000_000
	MaxLabels = 65_535 // at one node
	MaxPairs  = 200_000_000
	// maxTotalLabels bounds the labels of all nodes together.
	maxTotalLabels = 2_000_000_000
	// MaxCost bounds the size of finite costs and weights, so that no product or sum of them overflows.
	MaxCost = 1e100
)

// FieldError says which part of a problem is invalid, and why.
type FieldError struct {
	// Field is a path in the terms of the JSON format, such as "pairs[3].j".
	Field string
	Cause string
}

func (e *FieldError) Error() string { return e.Field + ": " + e.Cause }

func at(list string, index int, rest string) string {
	return fmt.Sprintf("%s[%d]%s", list, index, rest)
}

// Validate returns a *FieldError for the first fault in p, or nil. It takes time linear in the size of p.
func (p *Problem) Validate() error {
	for _, check := range []func(*Problem) *FieldError{
		checkNodes, checkPorts, checkPairs, checkDegrees, checkRepeats, checkFactors, checkConstraints, checkPlaces, checkShape,
	} {
		if err := check(p); err != nil {
			return err
		}
	}
	return nil
}

// checkCosts returns the index of the first invalid cost and the cause, which is empty if there is none.
func checkCosts(costs []float64) (index int, cause string) {
	for k, cost := range costs {
		switch {
		case math.Abs(cost) <= MaxCost || math.IsInf(cost, 1):
		case math.IsNaN(cost):
			return k, "NaN is not a cost"
		case math.IsInf(cost, -1):
			return k, "-inf is not a cost; only +inf, which forbids, is allowed"
		default:
			return k, fmt.Sprintf("cost %g is beyond ±%g; use \"inf\" to forbid", cost, MaxCost)
		}
	}
	return 0, ""
}

func checkNodes(p *Problem) *FieldError {
	if len(p.Unary) > MaxNodes {
		return &FieldError{"unary", fmt.Sprintf("%d nodes; the limit is %d", len(p.Unary), MaxNodes)}
	}
	total := 0
	for _, costs := range p.Unary {
		total += len(costs)
	}
	if total > maxTotalLabels {
		return &FieldError{"unary", fmt.Sprintf("%d labels in all; the limit is %d", total, maxTotalLabels)}
	}
	for i, costs := range p.Unary {
		if len(costs) == 0 || len(costs) > MaxLabels {
			return &FieldError{at("unary", i, ""), fmt.Sprintf("%d labels; a node needs 1 to %d", len(costs), MaxLabels)}
		}
		if len(p.Labels) > 0 && len(costs) > len(p.Labels) {
			return &FieldError{at("unary", i, ""), fmt.Sprintf("%d costs, but labels has %d names", len(costs), len(p.Labels))}
		}
		if a, cause := checkCosts(costs); cause != "" {
			return &FieldError{at(at("unary", i, ""), a, ""), cause}
		}
	}
	return nil
}

func checkLimits(p *Problem, limits []int) *FieldError {
	if len(limits) > 1 && len(limits) != len(p.Unary) {
		return &FieldError{"max_degree", fmt.Sprintf("%d limits for %d nodes", len(limits), len(p.Unary))}
	}
	for i, h := range limits {
		if h < 0 {
			field := "max_degree"
			if len(limits) > 1 {
				field = at(field, i, "")
			}
			return &FieldError{field, fmt.Sprintf("%d is negative", h)}
		}
	}
	return nil
}

func checkDegrees(p *Problem) *FieldError {
	if len(p.MaxDegree) > 0 {
		return checkLimits(p, p.MaxDegree)
	}
	for e := range p.Pairs {
		pair := &p.Pairs[e]
		if !pair.Fixed && pair.Ports[0] == DefaultPort {
			cause := fmt.Sprintf("missing, but pairs[%d] is optional", e)
			if len(p.Ports) > 0 {
				cause += " and names no ports"
			}
			return &FieldError{"max_degree", cause}
		}
	}
	return nil
}

func badWeight(weight float64) string {
	return fmt.Sprintf("%g is not a number within ±%g", weight, MaxCost)
}

func (p *Problem) noSuchNode(i int) string {
	return fmt.Sprintf("node %d is out of range: there are %d nodes, counted from 0", i, len(p.Unary))
}

func checkPairs(p *Problem) *FieldError {
	if len(p.Pairs) > MaxPairs {
		return &FieldError{"pairs", fmt.Sprintf("%d pairs; the limit is %d", len(p.Pairs), MaxPairs)}
	}
	tables := tableChecker{}
	for e := range p.Pairs {
		if field, cause := tables.check(p, &p.Pairs[e]); cause != "" {
			if field[0] == '.' {
				field = at("pairs", e, field)
			}
			return &FieldError{field, cause}
		}
	}
	return nil
}

// tableChecker checks pairs and scans each shared table once.
type tableChecker struct {
	last        *Table
	lastForbids bool
	forbids     map[*Table]bool
}

// check returns the faulty field, which starts with a dot if it lies within the pair, and the cause.
func (c *tableChecker) check(p *Problem, pair *Pair) (field, cause string) {
	table, weight := pair.Cost.Table, pair.Cost.Weight
	switch {
	case pair.I < 0 || pair.I >= len(p.Unary):
		return ".i", p.noSuchNode(pair.I)
	case pair.J < 0 || pair.J >= len(p.Unary):
		return ".j", p.noSuchNode(pair.J)
	case pair.I == pair.J:
		return ".j", fmt.Sprintf("joins node %d to itself", pair.I)
	case table == nil:
		return ".cost", "missing: a pair needs a cost or a table"
	case weight == 0 && !pair.Cost.weightGiven:
		return ".weight", "missing: write table.Times(1) for the plain table, or table.Times(0) for no cost"
	case weight > math.MaxFloat64:
		return ".weight", "to forbid the pair, write table.Times(math.Inf(1))"
	case !(math.Abs(weight) <= MaxCost):
		return ".weight", badWeight(weight)
	}
	rows, cols := len(p.Unary[pair.I]), len(p.Unary[pair.J])
	if table.Rows != rows || table.Cols != cols {
		field = ".cost"
		if table.Name != "" {
			field = ".table"
		}
		return field, fmt.Sprintf("the table is %d x %d, but nodes %d and %d have %d and %d labels",
			table.Rows, table.Cols, pair.I, pair.J, rows, cols)
	}
	if table != c.last {
		field, cause = c.scan(table)
		if cause != "" {
			return field, cause
		}
	}
	if c.lastForbids && weight < 0 {
		return ".weight", fmt.Sprintf("%g is negative, which would turn the table's inf into -inf", weight)
	}
	return checkAttachment(p, pair)
}

func (c *tableChecker) scan(table *Table) (field, cause string) {
	const cheaperThanLookup = 64
	c.last = table
	var seen bool
	c.lastForbids, seen = c.forbids[table]
	if seen {
		return "", ""
	}
	field = ".cost"
	if table.Name != "" {
		field = "tables." + table.Name
	}
	if len(table.Cost) != table.Rows*table.Cols {
		return field, fmt.Sprintf("%d costs in a table of %d x %d", len(table.Cost), table.Rows, table.Cols)
	}
	if k, cause := checkCosts(table.Cost); cause != "" {
		return at(at(field, k/table.Cols, ""), k%table.Cols, ""), cause
	}
	for _, cost := range table.Cost {
		c.lastForbids = c.lastForbids || cost > MaxCost
	}
	if len(table.Cost) > cheaperThanLookup {
		if c.forbids == nil {
			c.forbids = map[*Table]bool{}
		}
		c.forbids[table] = c.lastForbids
	}
	return "", ""
}

// checkRepeats finds two pairs on the same nodes, by chaining the pairs of each smaller end.
func checkRepeats(p *Problem) *FieldError {
	n := len(p.Unary)
	links := make([]int32, 2*n+len(p.Pairs)) // every entry is a pair's index plus one
	head, lastAt, next := links[:n], links[n:2*n], links[2*n:]
	for e := len(p.Pairs) - 1; e >= 0; e-- {
		low := min(p.Pairs[e].I, p.Pairs[e].J)
		next[e], head[low] = head[low], int32(e+1)
	}
	for low := range n {
		for link := head[low]; link != 0; link = next[link-1] {
			high := max(p.Pairs[link-1].I, p.Pairs[link-1].J)
			first := lastAt[high] - 1
			if first >= 0 && min(p.Pairs[first].I, p.Pairs[first].J) == low {
				return &FieldError{at("pairs", int(link-1), ""),
					fmt.Sprintf("nodes %d and %d are listed twice, first in pairs[%d]", low, high, first)}
			}
			lastAt[high] = link
		}
	}
	return nil
}

func checkFactors(p *Problem) *FieldError {
	if len(p.Factors) == 0 {
		return nil
	}
	lastFactor := make([]int, len(p.Unary))
	for f := range p.Factors {
		for k, i := range p.Factors[f].Scope {
			if i < 0 || i >= len(p.Unary) {
				return &FieldError{at("factors", f, at(".scope", k, "")), p.noSuchNode(i)}
			}
			if lastFactor[i] == f+1 {
				return &FieldError{at("factors", f, at(".scope", k, "")), fmt.Sprintf("node %d is listed twice", i)}
			}
			lastFactor[i] = f + 1
		}
		if field, cause := checkFactorCosts(p, &p.Factors[f]); cause != "" {
			return &FieldError{at("factors", f, field), cause}
		}
	}
	return nil
}

func checkFactorCosts(p *Problem, f *Factor) (field, cause string) {
	switch {
	case len(f.Scope) == 0:
		return ".scope", "a factor needs at least one node"
	case (f.Potts == nil) == (f.Cost == nil):
		return "", "a factor needs exactly one of cost and potts"
	case f.Potts != nil:
		return checkPotts(p, f)
	}
	entries := 1.0
	for _, i := range f.Scope {
		entries *= float64(len(p.Unary[i]))
	}
	if entries != float64(len(f.Cost)) {
		return ".cost", fmt.Sprintf("%d costs, but the scope has %g labellings", len(f.Cost), entries)
	}
	if k, cause := checkCosts(f.Cost); cause != "" {
		return at(".cost", k, ""), cause
	}
	return "", ""
}

func checkPotts(p *Problem, f *Factor) (field, cause string) {
	for _, i := range f.Scope {
		if len(p.Unary[i]) != len(f.Potts.Uniform) {
			return ".potts.uniform", fmt.Sprintf("%d costs, but node %d has %d labels", len(f.Potts.Uniform), i, len(p.Unary[i]))
		}
	}
	if a, cause := checkCosts(f.Potts.Uniform); cause != "" {
		return at(".potts.uniform", a, ""), cause
	}
	_, cause = checkCosts([]float64{f.Potts.Mixed})
	return ".potts.mixed", cause
}

func checkPlaces(p *Problem) *FieldError {
	if len(p.Depths) > 0 && len(p.Depths) != len(p.Positions) {
		return &FieldError{"positions", fmt.Sprintf("%d of the %d positions have a third coordinate; give it to all or none", len(p.Depths), len(p.Positions))}
	}
	if err := checkCoordinates(p, "positions", len(p.Positions), p.Position); err != nil {
		return err
	}
	return checkCoordinates(p, "boxes", len(p.Boxes), func(i int) []float64 { return p.Boxes[i][:] })
}

func checkShape(p *Problem) *FieldError {
	if len(p.Shape) == 0 {
		return nil
	}
	if len(p.Shape) != 2 && len(p.Shape) != 3 {
		return &FieldError{"shape", "expected [height, width] or [depth, height, width]"}
	}
	pixels := 1.0
	for _, length := range p.Shape {
		pixels *= float64(max(length, 0))
	}
	if pixels == 0 || pixels != float64(len(p.Unary)) {
		return &FieldError{"shape", fmt.Sprintf("%.0f pixels for %d nodes", pixels, len(p.Unary))}
	}
	return nil
}

func checkCoordinates(p *Problem, field string, count int, of func(node int) []float64) *FieldError {
	if count != 0 && count != len(p.Unary) {
		return &FieldError{field, fmt.Sprintf("%d entries for %d nodes", count, len(p.Unary))}
	}
	for i := range count {
		for k, x := range of(i) {
			if math.IsNaN(x) || math.IsInf(x, 0) {
				return &FieldError{at(at(field, i, ""), k, ""), fmt.Sprintf("%g is not a coordinate", x)}
			}
		}
	}
	return nil
}
