package learn

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/samber/lo"
	"gonum.org/v1/gonum/floats"

	"mrfopt/mrf"
)

// maxCosts limits the costs in the problems of a training set, or of one sample in prediction.
const maxCosts = 500_000_000

// field is the problem of a sample, whose costs can be set again for other weights.
// Its pairs are the sample's and then the scene's, and its factors are the cliques.
type field struct {
	*mrf.Problem
	sample *Sample
	shape  Shape
	layout layout
	// owners lists the pairs that are the first to use their table.
	owners []int32
	link   *mrf.Table
	row    []float64
	costs  int
}

// identity is equal for vectors that share their memory.
type identity struct {
	index  *int32
	value  *float64
	length int
}

func (v Vector) identity() identity {
	return identity{unsafe.SliceData(v.Index), unsafe.SliceData(v.Value), len(v.Value)}
}

func newField(shape Shape, s *Sample) (*field, error) {
	f := &field{Problem: &mrf.Problem{ID: s.ID, MaxDegree: []int{shape.MaxDegree}}, sample: s, shape: shape, layout: shape.layout()}
	err := cmp.Or(shape.check(s), shape.checkForbidden(s))
	if err == nil {
		err = f.allocate()
	}
	if err == nil {
		err = f.Validate()
	}
	if err != nil {
		return nil, fmt.Errorf("sample %s: %w", s.ID, err)
	}
	return f, nil
}

func (f *field) allocate() error {
	s, c := f.sample, f.shape.Labels
	shared := map[[3]identity]*mrf.Table{}
	f.Pairs = make([]mrf.Pair, len(s.Pairs))
	for e := range s.Pairs {
		pair := &s.Pairs[e]
		key := [3]identity{pair.Features.identity(), pair.Reverse.identity(), pair.Mutual.identity()}
		table := shared[key]
		if table == nil || pair.Optional {
			table, f.owners = &mrf.Table{Rows: c, Cols: c}, append(f.owners, int32(e))
		}
		if !pair.Optional {
			shared[key] = table
		}
		f.Pairs[e] = mrf.Pair{I: pair.I, J: pair.J, Cost: table.Times(1), Fixed: !pair.Optional}
	}
	f.costs = len(s.Nodes)*c + len(s.Cliques)*(c+1) + len(f.owners)*c*c + f.shape.SceneLabels*(c+1)
	if f.costs > maxCosts {
		return fmt.Errorf("its problem has %d costs; the limit is %d", f.costs, maxCosts)
	}
	store := make([]float64, f.costs)
	take := func(n int) (part []float64) {
		part, store = store[:n:n], store[n:]
		return part
	}
	f.Unary = slices.Collect(slices.Chunk(take(len(s.Nodes)*c), c))
	for _, e := range f.owners {
		f.Pairs[e].Cost.Table.Cost = take(c * c)
	}
	for _, clique := range s.Cliques {
		f.Factors = append(f.Factors, mrf.Factor{Scope: clique.Nodes, Potts: &mrf.Potts{Uniform: take(c + 1)[:c]}})
	}
	scenes := f.shape.SceneLabels
	if scenes > 0 {
		f.Unary, f.link = append(f.Unary, take(scenes)), &mrf.Table{Name: "scene", Rows: scenes, Cols: c, Cost: take(scenes * c)}
		for i := range s.Nodes {
			f.Pairs = append(f.Pairs, mrf.Pair{I: len(s.Nodes), J: i, Cost: f.link.Times(1), Fixed: true})
		}
	}
	if len(s.Pairs) > 0 {
		f.row = make([]float64, f.layout[pairBlock].width)
	}
	return nil
}

// fill sets every cost from the weights.
func (f *field) fill(weights []float64) {
	s, l, c := f.sample, &f.layout, f.shape.Labels
	for i, node := range s.Nodes {
		l[nodeBlock].combine(f.Unary[i], weights, node.Features)
	}
	for _, e := range f.owners {
		f.fillTable(f.Pairs[e].Cost.Table.Cost, &s.Pairs[e], weights)
	}
	for q, clique := range s.Cliques {
		costs := f.Factors[q].Potts.Uniform[:c+1] // allocate left room for the mixed cost
		l[cliqueBlock].combine(costs, weights, clique.Features)
		f.Factors[q].Potts.Mixed = costs[c]
	}
	if f.link != nil {
		l[sceneBlock].combine(f.Unary[len(s.Nodes)], weights, s.Scene.Features)
		l[linkBlock].combine(f.link.Cost, weights, unit)
	}
}

func (f *field) fillTable(table []float64, pair *Pair, weights []float64) {
	c, row := f.shape.Labels, f.row
	f.layout[pairBlock].combine(row, weights, pair.Features)
	copy(table, row)
	agree, always := row[c*c], row[c*c+1]
	for _, view := range [2]*Vector{&pair.Reverse, &pair.Mutual} {
		if len(view.Value) == 0 {
			continue
		}
		f.layout[pairBlock].combine(row, weights, *view)
		if view == &pair.Mutual {
			floats.Add(table, row[:c*c])
			agree, always = agree+row[c*c], always+row[c*c+1]
		}
		for a := range c {
			for b, cost := range row[a*c:][:c] {
				table[b*c+a] += cost
			}
		}
		agree, always = agree+row[c*c], always+row[c*c+1]
	}
	if pair.Optional {
		always += weights[f.layout[biasBlock].start]
	}
	floats.AddConst(always, table)
	for a := range c {
		table[a*c+a] += agree
	}
}

// node returns node i of the problem, which may be the scene.
func (f *field) node(i int) *Node {
	if i == len(f.sample.Nodes) {
		return &f.sample.Scene
	}
	return &f.sample.Nodes[i]
}

// vectors yields each feature vector of the sample with its block. A mutual one comes once for each end.
func (f *field) vectors(yield func(int, Vector) bool) {
	s, going := f.sample, true
	emit := func(block int, v Vector) { going = going && yield(block, v) }
	for _, node := range s.Nodes {
		emit(nodeBlock, node.Features)
	}
	for _, pair := range s.Pairs {
		emit(pairBlock, pair.Features)
		emit(pairBlock, pair.Reverse)
		emit(pairBlock, pair.Mutual)
		emit(pairBlock, pair.Mutual)
		if pair.Optional {
			emit(biasBlock, unit)
		}
	}
	for _, clique := range s.Cliques {
		emit(cliqueBlock, clique.Features)
	}
	if f.link != nil {
		emit(sceneBlock, s.Scene.Features)
		emit(linkBlock, unit)
	}
}

// entryWeight is a multiple of one cost of a field: a node's label, a pair's entry, or a clique's uniform label, for
// which the label count stands for mixed. A list of them is a subgradient with respect to the costs.
type entryWeight struct {
	// part numbers the nodes, then the pairs, then the factors.
	part, entry int
	amount      float64
}

// entry returns the entry of term t under the labels.
func (f *field) entry(t int, labels []int) int {
	if t < len(f.Pairs) {
		return labels[f.Pairs[t].I]*f.shape.Labels + labels[f.Pairs[t].J]
	}
	scope := f.Factors[t-len(f.Pairs)].Scope
	if slices.ContainsFunc(scope, func(i int) bool { return labels[i] != labels[scope[0]] }) {
		return f.shape.Labels
	}
	return labels[scope[0]]
}

// differentiate adds the entry's derivative with respect to the weights to gradient, by the chain rule.
func (f *field) differentiate(m entryWeight, gradient []float64) {
	s, c := f.sample, f.shape.Labels
	add := func(block int, features Vector, column int) {
		b := f.layout[block]
		for k, value := range features.All {
			gradient[b.start+k*b.width+column] += m.amount * value
		}
	}
	t := m.part - len(f.Unary)
	switch {
	case m.part < len(s.Nodes):
		add(nodeBlock, s.Nodes[m.part].Features, m.entry)
	case t < 0:
		add(sceneBlock, s.Scene.Features, m.entry)
	case t >= len(f.Pairs):
		add(cliqueBlock, s.Cliques[t-len(f.Pairs)].Features, m.entry)
	case t >= len(s.Pairs):
		add(linkBlock, unit, m.entry)
	default:
		f.differentiatePair(&s.Pairs[t], m.entry/c, m.entry%c, m.amount, gradient)
	}
}

// differentiatePair adds a multiple of the derivative of a pair's cost under the labels a and b to gradient.
func (f *field) differentiatePair(pair *Pair, a, b int, amount float64, gradient []float64) {
	c, block := f.shape.Labels, f.layout[pairBlock]
	agree, always := lo.Ternary(a == b, amount, 0), 0.0
	if pair.Optional { // On a fixed pair these weights only add a constant.
		always = amount
		gradient[f.layout[biasBlock].start] += amount
	}
	add := func(features Vector, forwards, backwards float64) {
		for k, value := range features.All {
			row := gradient[block.start+k*block.width:][:block.width]
			row[a*c+b] += forwards * amount * value
			row[b*c+a] += backwards * amount * value
			row[c*c] += (forwards + backwards) * agree * value
			row[c*c+1] += (forwards + backwards) * always * value
		}
	}
	add(pair.Features, 1, 0)
	add(pair.Reverse, 0, 1)
	add(pair.Mutual, 1, 1)
}

// only returns the costs of a node that must take the label.
func only(labels, label int) []float64 {
	costs := slices.Repeat([]float64{math.Inf(1)}, labels)
	costs[label] = 0
	return costs
}
