package formulation

import (
	"math"
	"regexp"

	"mrfopt/mrf"
)

// constrainedPairs marks the pairs that a constraint names. Such an edge may be needed, whatever it costs.
func constrainedPairs(p *mrf.Problem) []bool {
	marked := make([]bool, len(p.Pairs))
	for _, c := range p.Constraints {
		for _, term := range c.Edges {
			marked[term.Pair] = true
		}
	}
	return marked
}

// constraintsSize returns at least what the rows of the constraints add to a program.
func constraintsSize(p *mrf.Problem) mrf.Size {
	size := mrf.Size{Rows: len(p.Constraints)}
	for _, c := range p.Constraints {
		size.Nonzeros += len(c.Labels)
		for _, term := range c.Edges {
			size.Nonzeros += len(p.Pairs[term.Pair].Cost.Table.Cost)
		}
	}
	return size
}

var notInNames = regexp.MustCompile(`[^A-Za-z0-9]+`)

// addConstraints ends the program with a row for each constraint. An edge is its z, or else the sum of its λ.
func (f *Form) addConstraints() {
	if len(f.problem.Constraints) == 0 {
		return
	}
	columnsOf := make([][2]int32, len(f.problem.Pairs))
	for _, block := range f.blocks {
		columnsOf[block.index] = [2]int32{block.joint, block.end}
		if block.z != none {
			columnsOf[block.index] = [2]int32{block.z, block.z + 1}
		}
	}
	rows, place := &f.Program.Rows, make([]int, len(f.Program.Cost)) // one past each column's latest entry
	for k, c := range f.problem.Constraints {
		start := len(rows.Value)
		put := func(column int32, coefficient float64) {
			if place[column] <= start {
				rows.Put(column, 0)
				place[column] = len(rows.Value)
			}
			rows.Value[place[column]-1] += coefficient
		}
		for _, term := range c.Labels {
			put(f.first[term.Node]+int32(term.Label), term.Coefficient)
		}
		for _, term := range c.Edges {
			for column := columnsOf[term.Pair][0]; column < columnsOf[term.Pair][1]; column++ {
				put(column, term.Coefficient)
			}
		}
		low, high := c.Range()
		rows.Add(scaleRow(rows.Value[start:], low, high))
		word := join("constraint", k)
		if c.Name != "" && f.names != nil {
			word += notInNames.ReplaceAllString("_"+c.Name[:min(len(c.Name), 60)], "_")
		}
		f.nameRow(word)
	}
}

// scaleRow brings a row's coefficients near 1 if they are far from it, since solvers' tolerances are absolute, and
// returns its range. The factor is a power of two. A side that is far out of reach comes nearer, and stays out of reach.
func scaleRow(coefficients []float64, low, high float64) (float64, float64) {
	const usual, largest = 10, 30 // exponents of two
	least, most, reach := math.Inf(1), 0.0, 1.0
	for _, x := range coefficients {
		if x != 0 {
			least, most = min(least, math.Abs(x)), max(most, math.Abs(x))
		}
	}
	shift := 0
	if most > 0 && (math.Ilogb(least) < -usual || math.Ilogb(most) > usual) {
		shift = min(-math.Ilogb(least), largest-math.Ilogb(most))
	}
	for k, x := range coefficients {
		coefficients[k] = math.Ldexp(x, shift)
		reach += math.Abs(coefficients[k])
	}
	side := func(x float64) float64 {
		switch {
		case math.IsInf(x, 0) || x == 0:
			return x
		case most == 0:
			return math.Copysign(1, x)
		}
		return math.Copysign(min(math.Ldexp(math.Abs(x), shift), math.Ldexp(reach, usual)), x)
	}
	return side(low), side(high)
}
