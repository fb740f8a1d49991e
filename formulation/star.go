package formulation

import (
	"context"
	"math"
	"slices"

	"mrfopt/backend"
	"mrfopt/internal/costs/factor"
	"mrfopt/mrf"
)

// The star formulation has a column λ_e(a,b) for taking the optional pair e under the labels a and b. A star is a node
// with one of its labels, at one port. With f(d) its cost at degree d, and d* its cheapest degree, the rows are
//
//	Σ_b λ_e(a,b) ≤ μ(a)                            for each pair at the star, with = if the pair is required
//	Σ_e Σ_b λ_e(a,b) = d* μ(a) + Σ_d (d − d*) δ(d)  (the degree row)
//	Σ_d δ(d) ≤ μ(a)
//
// μ(a) pays f(d*), and δ(d) pays f(d) − f(d*) for each other allowed degree. No cost of a δ is negative, so huge ones
// never cancel. Where f is constant on a range of degrees there is no δ, and the degree row only keeps to that range.

const none = -1

// nodeStar is what the pairs at a star need to know of it.
type nodeStar struct {
	// upperRow and lowerRow count its degree, or are none.
	upperRow, lowerRow int32
	// most is the largest degree allowed.
	most int32
	// saving is the most by which one more edge lowers f. It is +Inf if an edge can be needed.
	saving float64
}

// starBuilder adds the stars and the optional pairs to a form. It makes each row with its μ alone, and then the other
// columns with their entries.
type starBuilder struct {
	*Form
	// perNode replaces a node's degree rows by their sum with μ at 1, which gives LP-M.
	perNode bool
	// stars has for each port a star for each column μ. It is nil for a port with no pairs and no costs.
	stars   [][]nodeStar
	columns backend.Columns
	// pairRows has the current pair's row for each label of each end, or none.
	pairRows [2][]int32
	// node and label are those of the star being added, and port is the suffix of its port in names.
	node, label int
	port        string
	// afterNode, if not nil, is called once a node has its stars at a port.
	afterNode func()
}

func buildLPM(ctx context.Context, f *Form) { (&starBuilder{Form: f, perNode: true}).build(ctx) }

func buildStar(ctx context.Context, f *Form) { (&starBuilder{Form: f}).build(ctx) }

// buildMILP adds a column z = Σ λ for each optional pair, and makes μ, δ and z whole. The other columns follow.
func buildMILP(ctx context.Context, f *Form) {
	buildStar(ctx, f)
	if ctx.Err() != nil {
		return
	}
	program, firstLambda := f.Program, int32(len(f.Program.Cost))
	if len(f.blocks) > 0 {
		firstLambda = f.blocks[0].joint
	}
	f.markInteger(0, f.first[len(f.problem.Unary)])
	f.markInteger(int32(f.common), firstLambda)
	for k := range f.blocks {
		block := &f.blocks[k]
		block.z = program.AddVariable(0, 0, 1)
		f.markInteger(block.z, block.z+1)
		f.nameColumn("z", block.I, block.J)
		f.sumToEdge(*block, block.joint, block.end)
	}
}

// markInteger makes the columns from first up to end whole.
func (f *Form) markInteger(first, end int32) {
	for column := first; column < end; column++ {
		f.Program.Integer = append(f.Program.Integer, column)
	}
}

func (b *starBuilder) build(ctx context.Context) {
	p := b.problem
	b.addNodes(ctx, func(term *factor.Term) {
		if !b.addExclusion(term) {
			term.Linearise(b.Program, b.first)
		}
	})
	reserve(b.room.Columns-b.common, &b.columns.Cost, &b.columns.Lower, &b.columns.Upper)
	reserveSparse(&b.columns.Sparse, b.room.Columns-b.common, b.room.Nonzeros-len(b.Program.Rows.Index))
	b.addPorts(ctx)
	for e := 0; e < len(p.Pairs) && ctx.Err() == nil; e++ {
		if !p.Pairs[e].Fixed {
			b.addPair(e)
		}
	}
	if ctx.Err() != nil {
		return
	}
	b.Program.AddColumns(&b.columns)
	for column, upper := range b.Program.Upper { // The rows imply these bounds, which spare dual simplex its first phase.
		b.Program.Upper[column] = min(upper, 1)
	}
}

// pairsAtPorts counts the optional pairs at each port of each node. The counts are nil for a port with none.
func pairsAtPorts(p *mrf.Problem) [][]int {
	counts := make([][]int, len(p.Ports)+1)
	for e := range p.Pairs {
		pair := &p.Pairs[e]
		if pair.Fixed {
			continue
		}
		for side, i := range [2]int{pair.I, pair.J} {
			id := pair.Ports[side]
			if counts[id] == nil {
				counts[id] = make([]int, len(p.Unary))
			}
			counts[id][i]++
		}
	}
	return counts
}

// addExclusion adds a term that only forbids some labels A of one node together with some labels B of another, as
// μ(A) + μ(B) ≤ 1. That row is as tight as the local polytope. It reports whether the term has that form.
func (b *starBuilder) addExclusion(term *factor.Term) bool {
	if len(term.Scope) != 2 || term.Potts != nil {
		return false
	}
	excluded := [2][]bool{make([]bool, term.Sizes[0]), make([]bool, term.Sizes[1])}
	for k := range term.Table {
		if term.Entry(k) != 0 {
			excluded[0][k/term.Sizes[1]], excluded[1][k%term.Sizes[1]] = true, true
		}
	}
	for k := range term.Table {
		if excluded[0][k/term.Sizes[1]] && excluded[1][k%term.Sizes[1]] && !math.IsInf(term.Entry(k), 1) {
			return false
		}
	}
	for side, i := range term.Scope {
		for a, isExcluded := range excluded[side] {
			if isExcluded {
				b.Program.Rows.Put(b.first[i]+int32(a), 1)
			}
		}
	}
	b.Program.Rows.Add(math.Inf(-1), 1)
	return true
}

func (b *starBuilder) addPorts(ctx context.Context) {
	b.stars = make([][]nodeStar, len(b.problem.Ports)+1)
	for id, pairs := range pairsAtPorts(b.problem) {
		b.addPort(ctx, mrf.PortID(id), pairs)
	}
}

// addPort adds the stars of a port, at which node i has pairs[i] pairs.
func (b *starBuilder) addPort(ctx context.Context, id mrf.PortID, pairs []int) {
	p, port := b.problem, b.problem.Port(id)
	if pairs == nil && !port.HasCosts() {
		return
	}
	var costs []float64
	b.port = portSuffix(p, id)
	for i := 0; i < len(p.Unary) && ctx.Err() == nil; i++ {
		limit := 0
		if pairs != nil {
			limit = min(pairs[i], port.Limit(i))
		}
		if b.perNode {
			shared := nodeStar{upperRow: b.Program.Rows.Add(math.Inf(-1), float64(limit)), lowerRow: none, most: int32(limit)}
			b.stars[id] = append(b.stars[id], slices.Repeat([]nodeStar{shared}, len(p.Unary[i]))...)
			b.nameRow("max_degree", i)
			continue
		}
		for a := range p.Unary[i] {
			b.node, b.label, costs = i, a, costs[:0]
			for d := range limit + 1 {
				costs = append(costs, port.At(i, a, d))
			}
			b.stars[id] = append(b.stars[id], b.addStar(b.first[i]+int32(a), costs))
		}
		if b.afterNode != nil {
			b.afterNode()
		}
	}
}

// addStar adds the rows and the δ of the star at the column mu, which pays f[d] at degree d.
func (b *starBuilder) addStar(mu int32, f []float64) nodeStar {
	star, cheapest := nodeStar{upperRow: none, lowerRow: none}, slices.Min(f)
	if math.IsInf(cheapest, 1) || b.Program.Upper[mu] == 0 {
		b.Program.Cost[mu], b.Program.Upper[mu] = 0, 0
		return star
	}
	b.Program.Cost[mu] += cheapest
	for math.IsInf(f[len(f)-1], 1) {
		f = f[:len(f)-1]
	}
	if len(f) == 1 {
		return star
	}
	star.most, star.saving = int32(len(f)-1), math.Inf(-1)
	for d := 1; d < len(f); d++ {
		if !math.IsInf(f[d], 1) {
			star.saving = max(star.saving, f[d-1]-f[d])
		}
	}
	least := slices.IndexFunc(f, func(cost float64) bool { return !math.IsInf(cost, 1) })
	switch {
	case slices.Max(f[least:]) > cheapest:
		star.upperRow = b.addDegrees(mu, f)
	case least == len(f)-1:
		star.upperRow = b.addStarRow("degree", mu, least, 0, 0)
	case least > 0:
		star.lowerRow = b.addStarRow("min_degree", mu, least, 0, math.Inf(1))
		fallthrough
	default:
		star.upperRow = b.addStarRow("max_degree", mu, len(f)-1, math.Inf(-1), 0)
	}
	return star
}

// addDegrees adds the δ of a star, and returns its degree row.
func (b *starBuilder) addDegrees(mu int32, f []float64) int32 {
	best := slices.Index(f, slices.Min(f))
	degreeRow, choiceRow := b.addStarRow("degree", mu, best, 0, 0), int32(none)
	if len(f) > 2 || best == 0 { // Otherwise the degree row is Σ λ + δ(0) = μ, which implies the other.
		choiceRow = b.addStarRow("one_degree", mu, 1, math.Inf(-1), 0)
	}
	for d, cost := range f {
		if d != best && !math.IsInf(cost, 1) {
			b.put(degreeRow, float64(best-d))
			b.put(choiceRow, 1)
			b.endColumn(cost - f[best])
			b.nameColumn("delta"+b.port, b.node, b.label, d)
		}
	}
	return degreeRow
}

// addRow starts a row with the term −weight × μ, and returns its position.
func (b *starBuilder) addRow(mu int32, weight int, lower, upper float64) int32 {
	if weight != 0 {
		b.Program.Rows.Put(mu, -float64(weight))
	}
	return b.Program.Rows.Add(lower, upper)
}

// addStarRow is addRow for a row of the current star, whose name starts with the word.
func (b *starBuilder) addStarRow(word string, mu int32, weight int, lower, upper float64) int32 {
	b.nameRow(word+b.port, b.node, b.label)
	return b.addRow(mu, weight, lower, upper)
}

// put gives the column being built an entry, unless the row is none.
func (b *starBuilder) put(row int32, value float64) {
	if row != none {
		b.columns.Put(row, value)
	}
}

func (b *starBuilder) endColumn(cost float64) {
	b.columns.Finish()
	b.columns.AddVariable(cost, 0, math.Inf(1))
}

// addPair adds the λ of an optional pair. It leaves out those that cost at least what they can save at their stars.
func (b *starBuilder) addPair(e int) {
	pair := &b.problem.Pairs[e]
	table, first := pair.Cost.Table, [2]int32{b.first[pair.I], b.first[pair.J]}
	for side, labels := range [2]int{table.Rows, table.Cols} {
		b.pairRows[side] = b.pairRows[side][:0]
		for a := range int32(labels) {
			row := int32(none)
			if pair.Required {
				row = b.addRow(first[side]+a, 1, 0, 0)
				b.nameRow("required", pair.I, pair.J, [2]int{pair.I, pair.J}[side], int(a))
			}
			b.pairRows[side] = append(b.pairRows[side], row)
		}
	}
	block := pairBlock{Pair: pair, index: e, z: none, joint: int32(b.common + b.columns.Len())}
	for a, from := range b.stars[pair.Ports[0]][first[0]:][:table.Rows] {
		for c, to := range b.stars[pair.Ports[1]][first[1]:][:table.Cols] {
			cost := pair.Cost.At(a, c)
			useful := cost < from.saving+to.saving || (pair.Required || b.constrained[e]) && !math.IsInf(cost, 1)
			if useful && from.most > 0 && to.most > 0 {
				b.attach(from, pair, 0, a)
				b.attach(to, pair, 1, c)
				b.endColumn(cost)
				b.nameColumn("lambda", pair.I, pair.J, a, c)
			}
		}
	}
	block.end = int32(b.common + b.columns.Len())
	b.blocks = append(b.blocks, block)
}

// attach puts the λ being built into the rows of one of its stars, and makes the pair's row there if it is missing.
// A star that takes one edge needs none, since its degree row implies it.
func (b *starBuilder) attach(star nodeStar, pair *mrf.Pair, side, label int) {
	node, pairRow := [2]int{pair.I, pair.J}[side], &b.pairRows[side][label]
	if *pairRow == none && (star.most > 1 || b.perNode) {
		*pairRow = b.addRow(b.first[node]+int32(label), 1, math.Inf(-1), 0)
		b.nameRow("under_mu", pair.I, pair.J, node, label)
	}
	b.put(*pairRow, 1)
	b.put(star.upperRow, 1)
	b.put(star.lowerRow, 1)
}

func starSize(t tableShape) mrf.Size {
	if t.anyMayBeNeeded {
		columns, pairRows := t.entries()-t.forbidden, t.rows+t.cols
		return mrf.Size{Columns: columns, Rows: pairRows, Nonzeros: 6*columns + pairRows}
	}
	pairRows := min(t.rows, t.negative) + min(t.cols, t.negative)
	return mrf.Size{Columns: t.negative, Rows: pairRows, Nonzeros: 4*t.negative + pairRows}
}

func milpSize(t tableShape) mrf.Size {
	size := starSize(t)
	return size.Plus(mrf.Size{Columns: 1, Rows: 1, Nonzeros: 1 + size.Columns})
}
