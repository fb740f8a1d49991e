package features

import (
	"slices"

	"github.com/samber/lo"
	"gonum.org/v1/gonum/floats"

	"mrfopt/learn"
	"mrfopt/learn/data"
)

// Transitions says which labels may follow each other in a chain. Its start and its end count as labels too.
type Transitions string

// The rules for transitions.
const (
	// LikelyTransitions forbids those that training never saw, where that is unlikely to be chance.
	LikelyTransitions Transitions = "auto"
	SeenTransitions   Transitions = "seen"
	AllTransitions    Transitions = "all"
)

// forbiddenTransitions applies the rule to the training frames, for the starts, the steps and the ends separately.
func (e *Encoder) forbiddenTransitions(frames []*data.Frame) (forbidden [][2]int) {
	if e.Graph != Chain || e.Transitions == AllTransitions {
		return nil
	}
	index := indexOf(e.Labels)
	starts, steps, ends := map[[2]int]float64{}, map[[2]int]float64{}, map[[2]int]float64{}
	shares := make([]float64, len(e.Labels))
	for _, f := range frames {
		previous := learn.Ignored
		for i, node := range f.Nodes {
			label := labelOf(index, node.Label)
			if label != learn.Ignored {
				shares[label]++
				if i == 0 {
					starts[[2]int{learn.Boundary, label}]++
				}
				if i == len(f.Nodes)-1 {
					ends[[2]int{label, learn.Boundary}]++
				}
				if previous != learn.Ignored {
					steps[[2]int{previous, label}]++
				}
			}
			previous = label
		}
	}
	floats.Scale(1/floats.Sum(shares), shares)
	labels, boundary := lo.Range(len(e.Labels)), []int{learn.Boundary}
	return slices.Concat(e.unseen(starts, boundary, labels, shares), e.unseen(steps, labels, labels, shares), e.unseen(ends, labels, boundary, shares))
}

// unseen returns the transitions from one list to another that were never counted, and that the rule forbids.
//
// An absence is no chance if independent labels would have given the transition five times (the odds of none are
// then e⁻⁵). Nor is any, if so few transitions were seen just once that, by the Good-Turing estimate, under one in a
// hundred of those to come will be new.
func (e *Encoder) unseen(counts map[[2]int]float64, from, to []int, shares []float64) (forbidden [][2]int) {
	const enough, novelty = 5, 0.01
	total, once := floats.Sum(lo.Values(counts)), float64(lo.Count(lo.Values(counts), 1))
	shares = append([]float64{1}, shares...) // That of the boundary comes first.
	complete := e.Transitions == SeenTransitions || once+1 <= novelty*total
	for _, a := range from {
		for _, b := range to {
			if counts[[2]int{a, b}] == 0 && (complete || total*shares[a+1]*shares[b+1] >= enough) {
				forbidden = append(forbidden, [2]int{a, b})
			}
		}
	}
	return forbidden
}
