package picture

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/samber/lo"
	"gonum.org/v1/gonum/spatial/r2"
	"gonum.org/v1/gonum/stat"

	"mrfopt/internal/base/disjoint"
)

// arrangement places the nodes of a graph so that an edge is about 1 long.
type arrangement struct {
	neighbours [][]int
	points     []r2.Vec
	hops       []int // scratch of breadthFirst, −1 between calls
}

// arrange lays out each connected component, and packs them in rows.
func arrange(n int, edges [][2]int) []r2.Vec {
	reversed := lo.Map(edges, func(edge [2]int, _ int) [2]int { return [2]int{edge[1], edge[0]} })
	neighbours, degrees := successors(n, slices.Concat(edges, reversed))
	a := &arrangement{neighbours, make([]r2.Vec, n), slices.Repeat([]int{-1}, n)}
	roots, _ := disjoint.Components(n, edges)
	components := lo.PartitionBy(lo.Range(n), func(i int) int { return roots[i] })
	for _, nodes := range components {
		if slices.ContainsFunc(nodes, func(i int) bool { return degrees[i] > 2 }) {
			a.minimiseStress(nodes)
		} else {
			a.placeOnCircle(nodes)
		}
	}
	a.packRows(components)
	return a.points
}

// breadthFirst visits a component breadth first, with each node's distance from the root.
func (a *arrangement) breadthFirst(root int, visit func(node, hops int)) {
	queue := []int{root}
	a.hops[root] = 0
	for k := 0; k < len(queue); k++ {
		i := queue[k]
		visit(i, a.hops[i])
		for _, j := range a.neighbours[i] {
			if a.hops[j] < 0 {
				a.hops[j], queue = a.hops[i]+1, append(queue, j)
			}
		}
	}
	for _, i := range queue {
		a.hops[i] = -1
	}
}

// placeOnCircle puts a path, from one of its ends, or a cycle round a circle.
func (a *arrangement) placeOnCircle(nodes []int) {
	step := 2 * math.Pi / float64(max(2, len(nodes)))
	radius := 0.5 / math.Sin(step/2)
	previous, i := -1, lo.FindOrElse(nodes, nodes[0], func(i int) bool { return len(a.neighbours[i]) < 2 })
	for k := range nodes {
		sin, cos := math.Sincos(step * float64(k))
		a.points[i] = r2.Vec{X: radius * cos, Y: radius * sin}
		next := slices.IndexFunc(a.neighbours[i], func(j int) bool { return j != previous })
		if next >= 0 {
			previous, i = i, a.neighbours[i][next]
		}
	}
}

// minimiseStress lowers the stress Σ (|x_i − x_j| − d_ij)² / d_ij² by stochastic gradient descent (Zheng, Pawar and Goodman,
// 2018), where d counts hops. In a large component the sum has only the edges and the distances to a few pivots.
func (a *arrangement) minimiseStress(nodes []int) {
	const rounds, termBudget, fewestPivots = 24, 200_000, 16
	type term struct{ i, j, hops int32 }
	var terms []term
	random := rand.New(rand.NewPCG(1, 1))
	pivots := min(len(nodes), max(fewestPivots, termBudget/len(nodes)))
	longest := 1
	for _, k := range random.Perm(len(nodes))[:pivots] {
		a.breadthFirst(nodes[k], func(i, hops int) {
			longest = max(longest, hops)
			if hops > 1 {
				terms = append(terms, term{int32(i), int32(nodes[k]), int32(hops)})
			}
		})
	}
	for _, i := range nodes {
		a.points[i] = r2.Vec{X: random.Float64(), Y: random.Float64()}
		for _, j := range a.neighbours[i] {
			terms = append(terms, term{int32(i), int32(j), 1})
		}
	}
	random.Shuffle(len(terms), func(k, l int) { terms[k], terms[l] = terms[l], terms[k] })
	// A pivot's term stands for those of the nodes that are not pivots.
	share, first := float64(len(nodes))/float64(pivots), float64(longest*longest)
	for round := range rounds {
		rate := first * math.Pow(0.01/(first*share), float64(round)/(rounds-1))
		for _, t := range terms {
			d, apart := float64(t.hops), r2.Sub(a.points[t.i], a.points[t.j])
			weight := 1.0
			if t.hops > 1 {
				weight = share / (d * d)
			}
			move := r2.Scale(min(1, rate*weight)/2*(1-d/max(1e-9, math.Sqrt(r2.Norm2(apart)))), apart)
			a.points[t.i], a.points[t.j] = r2.Sub(a.points[t.i], move), r2.Add(a.points[t.j], move)
		}
	}
	a.alignWithAxes(nodes)
}

// alignWithAxes turns a component so that its edges run mostly along the axes, which sets a grid straight.
func (a *arrangement) alignWithAxes(nodes []int) {
	var angles []float64
	for _, i := range nodes {
		for _, j := range a.neighbours[i] {
			angles = append(angles, 4*math.Atan2(a.points[i].Y-a.points[j].Y, a.points[i].X-a.points[j].X))
		}
	}
	turn := r2.NewRotation(-stat.CircularMean(angles, nil)/4, r2.Vec{})
	for _, i := range nodes {
		a.points[i] = turn.Rotate(a.points[i])
	}
}

// packRows moves the components into rows, the tallest first, to fill a rectangle that is a little wider than it is tall.
func (a *arrangement) packRows(components [][]int) {
	const gap = 1
	type tile struct {
		nodes []int
		r2.Box
	}
	tiles, area, width := make([]tile, len(components)), 0.0, 0.0
	for k, nodes := range components {
		tiles[k] = tile{nodes, bounds(lo.Map(nodes, func(i, _ int) r2.Vec { return a.points[i] }))}
		size := tiles[k].Size()
		area, width = area+(size.X+gap)*(size.Y+gap), max(width, size.X)
	}
	slices.SortStableFunc(tiles, func(s, t tile) int { return cmp.Compare(t.Size().Y, s.Size().Y) })
	width = max(width, math.Sqrt(1.5*area))
	var x, top, nextTop float64
	for _, t := range tiles {
		if x > 0 && x+t.Size().X > width {
			x, top = 0, nextTop
		}
		for _, i := range t.nodes {
			a.points[i] = r2.Add(a.points[i], r2.Vec{X: x - t.Min.X, Y: top - t.Max.Y})
		}
		x, nextTop = x+t.Size().X+gap, min(nextTop, top-t.Size().Y-gap)
	}
}
