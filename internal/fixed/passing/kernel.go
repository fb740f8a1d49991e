package passing

import (
	"slices"

	"mrfopt/internal/costs/factor"
	"mrfopt/internal/costs/soft"
	"mrfopt/internal/engine/work"
	"mrfopt/internal/fixed/distance"
	"mrfopt/mrf"
)

const (
	// Below leastKernelEntries, reading the whole table is as fast as any kernel.
	leastKernelEntries = 16
	// ManyTerms is the number above which even copies of small tables take too much memory, so all sharing is noted.
	ManyTerms = 50_000
)

// Kernel computes the min-marginals of a table on two nodes faster than by reading every entry.
// To add one, implement this and return it from kernelFor.
type Kernel interface {
	// PairMarginal is factor.Term.PairMarginal for the table under the weight. It returns its work.
	PairMarginal(k int, weight float64, other, out []float64) int
}

// MinMarginal is the plain factor.Term.Marginal of a table, and returns its work. Every message is computed here.
func (t *Term) MinMarginal(k int, price, out []float64) int {
	if len(t.Sizes) != 2 {
		t.Marginal(k, price, soft.Kernel{}, out)
		return work.Visit*len(t.Scope) + len(t.Table) + 2*work.Label*len(t.Table)/t.Sizes[len(t.Sizes)-1]
	}
	return t.PairMinMarginal(k, price[(1-k)*t.Sizes[0]:][:t.Sizes[1-k]], out)
}

// PairMinMarginal is MinMarginal for a table on two nodes, given the prices of the other node alone.
func (t *Term) PairMinMarginal(k int, other, out []float64) int {
	if t.Kernel != nil {
		return t.Kernel.PairMarginal(k, t.Weight, other, out)
	}
	t.PairMarginal(k, other, out)
	return 2*work.Visit + len(t.Table) + 2*work.Label*t.Sizes[0]
}

// KernelOf returns the kernel of a pair's table under the sign of its weight, or nil, for a caller that makes no Model.
// It must not be used on forbidden entries under a weight of zero.
func KernelOf(cost mrf.Weighted) Kernel { return sharedTerm(cost).Kernel }

// MessageWork returns the work of one min-marginal of a pair's cost, if its table is shared.
func MessageWork(cost mrf.Weighted) int {
	return sharedTerm(cost).PairMinMarginal(0, make([]float64, cost.Table.Cols), make([]float64, cost.Table.Rows))
}

func sharedTerm(cost mrf.Weighted) *Term {
	sizes := []int{cost.Table.Rows, cost.Table.Cols}
	t := &Term{Term: factor.Term{Sizes: sizes, Table: cost.Table.Cost, Weight: cost.Weight}, Shared: true}
	t.Kernel = kernelFor(t)
	return t
}

// FindKernels marks the terms that share a table, and gives a kernel to each table that has one.
func (m *Model) FindKernels(meter *work.Meter) {
	const fewEntries = 1 << 13 // A model with no more is solved before the search would end.
	if !slices.ContainsFunc(m.Terms, func(t Term) bool { return len(t.Table)*len(m.Terms) > fewEntries }) {
		return
	}
	type tableKey struct {
		start               *float64
		length, rows, arity int
		negative            bool
	}
	firstUsers := map[tableKey]*Term{}
	var lastKey tableKey
	var first *Term
	for f := 0; f < len(m.Terms) && meter.Spend(work.Link); f++ {
		t := &m.Terms[f]
		if t.Potts != nil || len(t.Table) < leastKernelEntries && len(m.Terms) <= ManyTerms {
			continue
		}
		key := tableKey{&t.Table[0], len(t.Table), t.Sizes[0], len(t.Sizes), t.Weight < 0}
		if key != lastKey {
			lastKey, first = key, firstUsers[key]
		}
		if first == nil {
			firstUsers[key], first = t, t
			t.Kernel = kernelFor(t)
			meter.Spend(len(t.Table))
			continue
		}
		if !first.Shared {
			first.Shared = true
			first.Kernel = kernelFor(first)
		}
		t.Shared, t.Kernel = true, first.Kernel
	}
}

// kernelFor returns the kernel for t's table and the sign of its weight, or nil.
func kernelFor(t *Term) Kernel {
	if len(t.Sizes) != 2 || len(t.Table) < leastKernelEntries {
		return nil
	}
	profile := distance.ProfileOf(t.Table, t.Sizes[0], t.Sizes[1], 1)
	if law, ok := profile.AsPowerLaw(1); ok {
		return &truncatedLinear{law.Base, law.Slope, law.Limit}
	}
	law, quadratic := profile.AsPowerLaw(2)
	if quadratic && (law.Slope < 0) == (t.Weight < 0) && 2*profile.Reach()*work.Label > distance.QuadraticWork { // or else sparse is faster
		return (*truncatedQuadratic)(&law)
	}
	if !t.Shared || t.Weight < 0 {
		return nil
	}
	rows, fewInRows := asSparseRows(t.Table, t.Sizes[0], t.Sizes[1], t.Sizes[1], 1)
	if !fewInRows {
		return nil
	}
	columns, fewInColumns := asSparseRows(t.Table, t.Sizes[1], t.Sizes[0], 1, t.Sizes[1])
	if !fewInColumns {
		return nil
	}
	return &sparse{rows, columns}
}
