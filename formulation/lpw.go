package formulation

import (
	"context"
	"math"

	"mrfopt/mrf"
)

// buildLPW builds LP-W without what cannot bind. A negative cost pushes its λ up and a positive one down, so each needs
// the rows of one side only, and a pair with no negative cost is best left at z = 0.
func buildLPW(ctx context.Context, f *Form) {
	f.polytope(ctx, func(e int) {
		pair := &f.problem.Pairs[e]
		var least, most float64
		for _, cost := range pair.Cost.Table.Cost {
			cost = mrf.Weigh(pair.Cost.Weight, cost)
			least, most = min(least, cost), max(most, cost)
		}
		if least < 0 && most > 0 || f.constrained[e] {
			f.addMixedPair(e)
		} else if least < 0 {
			f.addRewardingPair(e)
		}
	})
}

func (f *Form) addMixedPair(e int) {
	pair := &f.problem.Pairs[e]
	block := f.addPair(e, false)
	for k, cost := range pair.Cost.Table.Cost {
		cost = mrf.Weigh(pair.Cost.Weight, cost)
		if cost == 0 {
			continue
		}
		lambda := f.addProduct(block, k, cost)
		if cost > 0 {
			f.overProduct(lambda)
		} else {
			f.underJoint(lambda)
			f.underEdge(lambda)
		}
	}
}

// addRewardingPair adds a pair with no positive cost, which needs no μ_ij: λ lies under some μ_ij with the right
// marginals exactly when its own marginals lie under μ_i and μ_j.
func (f *Form) addRewardingPair(e int) {
	pair := &f.problem.Pairs[e]
	block, table, rows := f.addEdge(e), pair.Cost.Table, &f.Program.Rows
	members := make([][]int32, table.Rows+table.Cols)
	for k, cost := range table.Cost {
		cost *= pair.Cost.Weight
		if cost < 0 {
			lambda, a, b := f.addProduct(block, k, cost), k/table.Cols, table.Rows+k%table.Cols
			members[a], members[b] = append(members[a], lambda.column), append(members[b], lambda.column)
			f.underEdge(lambda)
		}
	}
	for side, labels := range [2][][]int32{members[:table.Rows], members[table.Rows:]} {
		node := [2]int{pair.I, pair.J}[side]
		for a, columns := range labels {
			if len(columns) > 0 {
				rows.Put(f.first[node]+int32(a), -1)
				for _, lambda := range columns {
					rows.Put(lambda, 1)
				}
				rows.Add(math.Inf(-1), 0)
				f.nameRow("under_mu", pair.I, pair.J, node, a)
			}
		}
	}
}

func lpwSize(t tableShape) mrf.Size {
	switch {
	case t.anyMayBeNeeded: // Its table may have any signs.
	case t.negative == 0:
		return mrf.Size{}
	case t.positive == 0:
		return starSize(t).Plus(mrf.Size{Columns: 1, Rows: t.negative, Nonzeros: 2})
	}
	return polytopeSize(t).Plus(mrf.Size{
		Columns: t.negative + t.positive, Rows: 2*t.negative + t.positive, Nonzeros: 4*t.negative + 3*t.positive,
	})
}
