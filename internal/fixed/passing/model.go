// Package passing is min-sum message passing on the dual of the local polytope: the methods trws and bp, and the
// bounds of the exact solver.
//
// Each term θ has a multiplier λ_k(a) for each label a at each position k. They reparametrise the energy: the term
// becomes θ(x) + Σ_k λ_k(x_k), and a node's belief is its unary cost less its multipliers. Every labelling keeps its
// energy, so for any multipliers the minima of all beliefs and reparametrised terms sum to a lower bound.
package passing

import (
	"iter"
	"math"
	"slices"

	"mrfopt/internal/costs/factor"
	"mrfopt/internal/costs/memo"
	"mrfopt/internal/engine/work"
	"mrfopt/mrf"
)

var inf = math.Inf(1)

// Model is an energy on a fixed graph. Its costs never change, and no table has a weight of zero.
type Model struct {
	Unary [][]float64
	Terms []Term
	// Factors is the number of terms, at the end, whose scopes may contain or lie within those of others.
	Factors int

	// links[first[i]:first[i+1]] are those of node i. Connect sets them.
	links []Link
	first []int32
}

// Term is a term of a model, with its dual variables.
type Term struct {
	factor.Term
	// Multipliers stand as the term's prices do. Nil stands for zeros. A pruned label gets +Inf.
	Multipliers []float64
	// Kernel, if not nil, computes the table's min-marginals from its structure.
	Kernel Kernel
	// Shared says that other terms have the same table.
	Shared bool
}

// Link is a node's position in a term.
type Link struct {
	Term, Position int32
	// offset is where the node's multipliers start among the term's.
	offset int32
	// lower and higher say whether the term has a node of lower or of higher number.
	lower, higher bool
}

// NewModel returns the model of a valid problem's fixed terms. It is incomplete if the meter stops.
func NewModel(p *mrf.Problem, meter *work.Meter) *Model {
	m := &Model{Unary: slices.Clip(p.Unary), Terms: make([]Term, 0, len(p.Pairs)+len(p.Factors)), Factors: len(p.Factors)}
	var constraints memo.ByTable[[]float64]
	for t := range factor.All(p) {
		if t.Weight == 0 {
			t.Table, t.Weight = constraints.Get(t.Table, onlyForbidden), 1
		}
		if t.Table != nil || t.Potts != nil {
			m.Terms = append(m.Terms, Term{Term: t})
		}
		if !meter.Spend(work.Link) {
			break
		}
	}
	return m
}

// onlyForbidden returns what remains of a table under a weight of zero, or nil if that is nothing.
func onlyForbidden(table []float64) []float64 {
	if !slices.Contains(table, inf) {
		return nil
	}
	weighted := factor.Term{Table: table}
	return slices.Collect(weighted.Costs)
}

// Connect lists the links of each node.
func (m *Model) Connect() {
	nodes := len(m.Unary)
	first := make([]int32, nodes+2)
	for f := range m.Terms {
		for _, i := range m.Terms[f].Scope {
			first[i+2]++
		}
	}
	for i := range nodes {
		first[i+2] += first[i+1]
	}
	m.links, m.first = make([]Link, first[nodes+1]), first[:nodes+1]
	for f := range m.Terms {
		t := &m.Terms[f]
		low, high, offset := slices.Min(t.Scope), slices.Max(t.Scope), 0
		for k, i := range t.Scope {
			m.links[first[i+1]] = Link{int32(f), int32(k), int32(offset), low < i, high > i}
			first[i+1]++
			offset += t.Sizes[k]
		}
	}
}

// LinksAt returns the links of node i.
func (m *Model) LinksAt(i int) []Link { return m.links[m.first[i]:m.first[i+1]] }

// Neighbours yields the nodes of each term at node i. They include i, and may repeat.
func (m *Model) Neighbours(i int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for _, l := range m.LinksAt(i) {
			for _, j := range m.Terms[l.Term].Scope {
				if !yield(j) {
					return
				}
			}
		}
	}
}

// TermsAt yields the terms at node i, but for those that have a node to skip.
func (m *Model) TermsAt(i int, skip func(j int) bool) iter.Seq[Term] {
	return func(yield func(Term) bool) {
		for _, l := range m.LinksAt(i) {
			if !slices.ContainsFunc(m.Terms[l.Term].Scope, skip) && !yield(m.Terms[l.Term]) {
				return
			}
		}
	}
}

// LinkCount returns the number of all links, which is the measure of a model's size.
func (m *Model) LinkCount() int { return len(m.links) }

// Energy returns the cost of a labelling.
func (m *Model) Energy(labels []int) (energy float64) {
	for i, a := range labels {
		energy += m.Unary[i][a]
	}
	for f := range m.Terms {
		energy += m.Terms[f].At(labels)
	}
	return energy
}

// MultipliersAt returns the multipliers at position k.
func (t *Term) MultipliersAt(k int) []float64 { return t.Multipliers[t.Offset(k):][:t.Sizes[k]] }

// Reparametrised returns the value of the reparametrised term under a labelling of all nodes.
func (t *Term) Reparametrised(labels []int) float64 {
	cost, offset := t.At(labels), 0
	for k, i := range t.Scope {
		cost += t.Multipliers[offset+labels[i]]
		offset += t.Sizes[k]
	}
	return cost
}
