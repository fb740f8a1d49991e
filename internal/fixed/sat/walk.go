package sat

import (
	"math"
	"math/rand/v2"
	"slices"

	"mrfopt/internal/costs/factor"
	"mrfopt/internal/engine/work"
)

// The noise is the chance of accepting a move that breaks one more term. Colourings with a planted solution are solved
// near the upper value and plain random ones near the lower, so each round cools from one to the other.
const highNoise, lowNoise = 0.46, 0.18

// Walk is focused Metropolis search (Seitz, Alava and Orponen, 2005): it proposes a random label for a random node of a
// random broken term.
type Walk struct {
	labels      []int
	constraints Constraints
	links       factor.Links
	allowed     [][]int
	random      *rand.Rand
	// broken lists the broken terms, and place[t] is one more than the index of term t there, or 0.
	broken, place []int32
	// step counts the steps of this round. Each round is longer than the last.
	step, roundLength int
	emptyDomain       bool
}

// NewWalk returns a search that starts from the given labels, which it keeps.
func NewWalk(c Constraints, labels []int) *Walk {
	w := &Walk{
		labels: labels, constraints: c, links: factor.NewLinks(len(labels), c.Terms), allowed: make([][]int, len(labels)),
		random: rand.New(rand.NewPCG(1, 1)), place: make([]int32, len(c.Terms)), roundLength: len(labels),
	}
	for i, a := range labels {
		for b, cost := range c.Unary[i] {
			if cost < c.Threshold {
				w.allowed[i] = append(w.allowed[i], b)
			}
		}
		if len(w.allowed[i]) == 0 {
			w.emptyDomain = true
		} else if c.Unary[i][a] >= c.Threshold {
			labels[i] = w.allowed[i][0]
		}
	}
	for t := range c.Terms {
		w.updateBroken(int32(t))
	}
	return w
}

// Run returns the labelling at which it stops.
func (w *Walk) Run(meter *work.Meter, limit int64) ([]int, Verdict) {
	if w.emptyDomain {
		return nil, Unsatisfiable
	}
	for len(w.broken) > 0 {
		if !meter.Before(limit) {
			return slices.Clone(w.labels), Undecided
		}
		w.step++
		if w.step > w.roundLength {
			w.step, w.roundLength = 0, 2*w.roundLength
		}
		noise := highNoise - (highNoise-lowNoise)*float64(w.step)/float64(w.roundLength)
		scope := w.constraints.Terms[w.broken[w.random.IntN(len(w.broken))]].Scope
		i := scope[w.random.IntN(len(scope))]
		w.propose(i, noise)
		meter.Spend(work.Term + work.Link*len(w.links.At(i)))
	}
	return slices.Clone(w.labels), Satisfied
}

// propose gives node i another label at random, and keeps it by the Metropolis rule.
func (w *Walk) propose(i int, noise float64) {
	allowed, old := w.allowed[i], w.labels[i]
	if len(allowed) == 1 {
		return
	}
	w.labels[i] = allowed[w.random.IntN(len(allowed)-1)]
	if w.labels[i] == old {
		w.labels[i] = allowed[len(allowed)-1]
	}
	increase := 0
	for _, link := range w.links.At(i) {
		if w.isBroken(link.Term) {
			increase++
		}
		if w.place[link.Term] != 0 {
			increase--
		}
	}
	if increase > 0 && w.random.Float64() >= math.Pow(noise, float64(increase)) {
		w.labels[i] = old
		return
	}
	for _, link := range w.links.At(i) {
		w.updateBroken(link.Term)
	}
}

func (w *Walk) isBroken(t int32) bool {
	return w.constraints.Terms[t].At(w.labels) >= w.constraints.Threshold
}

// updateBroken adds term t to the list of broken terms or takes it off.
func (w *Walk) updateBroken(t int32) {
	broken, listed := w.isBroken(t), w.place[t] != 0
	if broken && !listed {
		w.broken = append(w.broken, t)
		w.place[t] = int32(len(w.broken))
	} else if listed && !broken {
		last := w.broken[len(w.broken)-1]
		w.broken[w.place[t]-1], w.place[last] = last, w.place[t]
		w.broken, w.place[t] = w.broken[:len(w.broken)-1], 0
	}
}
