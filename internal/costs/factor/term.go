// Package factor gives fixed pairs and factors one form, with the operations that bounds and searches need.
//
// A position is an index into a term's scope. A price is an extra cost on one label at one position, and may be +Inf;
// a term's prices stand in one slice, position after position.
package factor

import (
	"iter"
	"slices"

	"mrfopt/mrf"
)

// Term is a cost that is always paid: a weighted table whose last node changes fastest, or a Pⁿ Potts cost.
type Term struct {
	Scope []int
	// Sizes has the label count of each node of Scope.
	Sizes  []int
	Table  []float64
	Weight float64
	Potts  *mrf.Potts
}

// Unlabelled is the label of a node that has none yet.
const Unlabelled = -1

// Terms returns the fixed pairs of p, then its factors. They share the problem's tables.
func Terms(p *mrf.Problem) []Term {
	return slices.AppendSeq(make([]Term, 0, countFixed(p)+len(p.Factors)), All(p))
}

func countFixed(p *mrf.Problem) (count int) {
	for e := range p.Pairs {
		if p.Pairs[e].Fixed {
			count++
		}
	}
	return count
}

// All yields the terms that Terms returns.
func All(p *mrf.Problem) iter.Seq[Term] {
	return func(yield func(Term) bool) {
		storage := make([][4]int, countFixed(p))
		for e := range p.Pairs {
			pair := &p.Pairs[e]
			if !pair.Fixed {
				continue
			}
			if !yield(OfPair(pair, &storage[0])) {
				return
			}
			storage = storage[1:]
		}
		for f := range p.Factors {
			if !yield(OfFactor(p, &p.Factors[f])) {
				return
			}
		}
	}
}

// OfPair returns the term of a pair, with its scope and sizes in the given storage.
func OfPair(pair *mrf.Pair, storage *[4]int) Term {
	table := pair.Cost.Table
	*storage = [4]int{pair.I, pair.J, table.Rows, table.Cols}
	return Term{Scope: storage[:2:2], Sizes: storage[2:], Table: table.Cost, Weight: pair.Cost.Weight}
}

// OfFactor returns the term of a factor of p.
func OfFactor(p *mrf.Problem, f *mrf.Factor) Term {
	sizes := make([]int, len(f.Scope))
	for k, i := range f.Scope {
		sizes[k] = len(p.Unary[i])
	}
	return Term{Scope: f.Scope, Sizes: sizes, Table: f.Cost, Weight: 1, Potts: f.Potts}
}

// IsPair reports whether t is a table on two nodes.
func (t *Term) IsPair() bool { return len(t.Scope) == 2 && t.Potts == nil }

// Entry returns the weighted cost at a position of the table.
func (t *Term) Entry(index int) float64 { return mrf.Weigh(t.Weight, t.Table[index]) }

// At returns the cost under labels, which has an entry for every node.
func (t *Term) At(labels []int) float64 {
	if t.Potts != nil {
		return t.Potts.At(t.Scope, labels)
	}
	index := 0
	for k, i := range t.Scope {
		index = index*t.Sizes[k] + labels[i]
	}
	return t.Entry(index)
}

// Costs yields each cost that the term stores.
func (t *Term) Costs(yield func(float64) bool) {
	if t.Potts != nil {
		for _, cost := range t.Potts.Uniform {
			if !yield(cost) {
				return
			}
		}
		yield(t.Potts.Mixed)
		return
	}
	for index := range t.Table {
		if !yield(t.Entry(index)) {
			return
		}
	}
}

// Labellings returns the number of labellings of the scope.
func (t *Term) Labellings() float64 {
	count := 1.0
	for _, size := range t.Sizes {
		count *= float64(size)
	}
	return count
}

// Expanded returns the term with a table in place of a Pⁿ Potts cost.
func (t *Term) Expanded() Term {
	if t.Potts == nil {
		return *t
	}
	table := slices.Repeat([]float64{t.Potts.Mixed}, int(t.Labellings()))
	diagonal := (len(table) - 1) / max(len(t.Potts.Uniform)-1, 1)
	for a, cost := range t.Potts.Uniform {
		table[a*diagonal] = cost
	}
	return Term{Scope: t.Scope, Sizes: t.Sizes, Table: table, Weight: 1}
}

// Offset returns the number of labels of the first k nodes of the scope.
func (t *Term) Offset(k int) int {
	if t.Potts != nil {
		return k * len(t.Potts.Uniform)
	}
	offset := 0
	for _, size := range t.Sizes[:k] {
		offset += size
	}
	return offset
}

// AddConditional adds to out the table's cost for each label of node i, with the other nodes at the given labels.
// If one of them is Unlabelled, it does nothing and returns false. The weight must not be zero.
func (t *Term) AddConditional(i int, labels []int, out []float64) bool {
	index, stride := 0, 0
	for k, j := range t.Scope {
		index *= t.Sizes[k]
		stride *= t.Sizes[k]
		switch {
		case j == i:
			stride = 1
		case labels[j] == Unlabelled:
			return false
		default:
			index += labels[j]
		}
	}
	for a := range out {
		out[a] += t.Weight * t.Table[index+a*stride]
	}
	return true
}
