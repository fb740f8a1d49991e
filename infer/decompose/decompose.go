// Package decompose splits a problem with a fixed graph into slaves: parts that are easy to minimise on their own.
// Dual decomposition, for inference and for training, puts prices on the labels until the slaves agree.
//
// The terms of a problem are its pairs and then its factors: factor f is term len(p.Pairs) + f.
package decompose

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"mrfopt/internal/costs/factor"
	"mrfopt/mrf"
)

// Minimiser sets labels, one for each node of its slave, to a labelling that minimises the slave's terms plus the
// prices, and returns that minimum. price has an entry for each label, node after node; +Inf forbids the label.
// The minimiser may overwrite price. If all labellings are forbidden it returns +Inf, with any labels in range.
//
// It must read the costs in the problem's tables at each call, because a trainer changes them in place. The minimisers
// of one problem are called one at a time, so they may share scratch space.
type Minimiser func(price []float64, labels []int) float64

// Slave is a set of terms and the nodes that they cover.
type Slave struct {
	Terms, Nodes []int
	Minimise     Minimiser
}

// Kind makes slaves of as many of the given terms as it can, using none twice.
type Kind func(p *mrf.Problem, terms []int) []Slave

// Names lists the arguments of Named.
func Names() []string { return []string{"trees", "factors", "cycles"} }

// Named returns the kinds of a built-in decomposition, for Split.
func Named(name string) ([]Kind, error) {
	k := slices.Index(Names(), name)
	if k < 0 {
		return nil, fmt.Errorf("unknown slaves %q; choose one of %v", name, Names())
	}
	return [][]Kind{{Trees}, {Factors}, {Cycles, Trees}}[k], nil
}

// Split offers the terms of a valid problem to each kind in turn. Trees takes what they leave.
// A large problem is offered in portions, each with the terms of a range of nodes.
// It returns the context's error if that ends between two portions.
func Split(ctx context.Context, p *mrf.Problem, kinds ...Kind) ([]Slave, error) {
	if slices.ContainsFunc(p.Pairs, func(pair mrf.Pair) bool { return !pair.Fixed }) {
		return nil, errors.New("a problem with optional pairs cannot be split into slaves")
	}
	var slaves []Slave
	taken := make([]bool, len(p.Pairs)+len(p.Factors))
	owner := make([]int, len(p.Unary)) // one more than the last slave that has the node
	for _, left := range portions(p) {
		for _, kind := range append(slices.Clip(kinds), Trees) {
			if len(left) == 0 {
				break
			}
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			for _, slave := range kind(p, slices.Clone(left)) {
				slaves = append(slaves, slave)
				if err := claim(p, slave, len(slaves), taken, owner); err != nil {
					return nil, fmt.Errorf("slave %d: %w", len(slaves)-1, err)
				}
			}
			left = slices.DeleteFunc(left, func(t int) bool { return taken[t] })
		}
	}
	return slaves, nil
}

// portions divides the terms by their lowest nodes. A kind cannot be interrupted, so none gets much work at once, but each
// call also takes time linear in the nodes.
func portions(p *mrf.Problem) [][]int {
	const termsPerPortion, mostPortions = 100_000, 32
	terms := len(p.Pairs) + len(p.Factors)
	lists := make([][]int, min(1+terms/termsPerPortion, mostPortions))
	for t := range terms {
		k := slices.Min(scope(p, t)) * len(lists) / len(p.Unary)
		lists[k] = append(lists[k], t)
	}
	return lists
}

// claim marks the slave's terms as taken. It checks what would otherwise make a bound wrong without a sign.
func claim(p *mrf.Problem, slave Slave, id int, taken []bool, owner []int) error {
	if slave.Minimise == nil {
		return errors.New("it has no minimiser")
	}
	for _, i := range slave.Nodes {
		if i < 0 || i >= len(owner) || owner[i] == id {
			return fmt.Errorf("node %d is repeated or does not exist", i)
		}
		owner[i] = id
	}
	for _, t := range slave.Terms {
		if t < 0 || t >= len(taken) || taken[t] {
			return fmt.Errorf("term %d is already taken or does not exist", t)
		}
		taken[t] = true
		if slices.ContainsFunc(scope(p, t), func(i int) bool { return owner[i] != id }) {
			return fmt.Errorf("it lacks a node of term %d", t)
		}
	}
	return nil
}

// scope returns the nodes of term t.
func scope(p *mrf.Problem, t int) []int {
	if t < len(p.Pairs) {
		return []int{p.Pairs[t].I, p.Pairs[t].J}
	}
	return p.Factors[t-len(p.Pairs)].Scope
}

// pick returns the given terms of p.
func pick(p *mrf.Problem, terms []int) []factor.Term {
	picked, storage := make([]factor.Term, len(terms)), make([][4]int, len(terms))
	for k, t := range terms {
		if t < len(p.Pairs) {
			picked[k] = factor.OfPair(&p.Pairs[t], &storage[k])
		} else {
			picked[k] = factor.OfFactor(p, &p.Factors[t-len(p.Pairs)])
		}
	}
	return picked
}

// Factors makes a slave of each term. A Pⁿ Potts slave takes time linear in its clique.
func Factors(p *mrf.Problem, terms []int) []Slave {
	slaves, picked := make([]Slave, len(terms)), pick(p, terms)
	for k := range picked {
		slaves[k] = Slave{terms[k : k+1], picked[k].Scope, picked[k].Minimise}
	}
	return slaves
}

// PerFactor returns the kind that makes a slave of each factor for which minimiser returns one.
// The slave's nodes are the factor's scope.
func PerFactor(minimiser func(f *mrf.Factor) Minimiser) Kind {
	return func(p *mrf.Problem, terms []int) []Slave {
		var slaves []Slave
		for _, t := range terms {
			if t < len(p.Pairs) {
				continue
			}
			f := &p.Factors[t-len(p.Pairs)]
			minimise := minimiser(f)
			if minimise != nil {
				slaves = append(slaves, Slave{[]int{t}, f.Scope, minimise})
			}
		}
		return slaves
	}
}
