package track

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"mrfopt/infer"
	"mrfopt/mrf"
)

// Link joins a detection to a later one. Both are rows, counted from 0.
type Link struct {
	From, To int32
	Cost     float64
}

func (l Link) String() string { return fmt.Sprintf("%d,%d", l.From, l.To) }

// near returns the end at which a link starts, when it is followed in a direction.
func (l Link) near(direction int) int32 { return [2]int32{l.From, l.To}[direction] }

// ends returns a link's rows in the order of a direction.
func (l Link) ends(direction int) (near, far int32) { return l.near(direction), l.near(1 - direction) }

func byEnds(x, y Link) int {
	return cmp.Compare(int64(x.From)<<32|int64(x.To), int64(y.From)<<32|int64(y.To))
}

// The kinds of cost. Those before link belong to a detection.
const (
	use = iota
	start
	end
	divide
	merge
	link
	state
	kinds
)

var kindNames = [kinds]string{"use", "start", "end", "divide", "merge", "link", "state"}

// graph is the costs of a tracking problem. Its fields are exported for package gob.
type graph struct {
	// Nodes has each detection's cost of each kind. The columns of divide and merge are nil where those are forbidden.
	Nodes [link][]float64
	// Links is in the order of byEnds. Verdicts says of those that were corrected whether they are required or cut.
	Links    []Link
	Verdicts map[[2]int32]bool
	// Clutter says that a detection may be left out. At most one of two Rivals is kept.
	Clutter bool
	Rivals  [][2]int32
	// States may be empty. Evidence has each detection's cost of each, and StateCosts the list that transitionAt describes.
	States               []string
	Evidence, StateCosts []float64
	// Daughters has, with states, the likeliest states of each detection's likeliest daughters. A link cannot know that it
	// is part of a division, so the mother pays for those.
	Daughters [][]int
}

// firstState returns the label of the first state. Clutter, if there is any, has the label 0.
func (g *graph) firstState() int { return lo.Ternary(g.Clutter, 1, 0) }

// problem returns the graph as a problem with a node for each detection, whose first pairs are the links.
func (g *graph) problem() *mrf.Problem {
	first, n := g.firstState(), len(g.States)
	p := &mrf.Problem{Labels: slices.Concat([]string{"clutter"}[:first], g.States), Unary: make([][]float64, len(g.Nodes[use]))}
	if n == 0 {
		p.Labels = append(p.Labels, "object")
	} else if g.Clutter && slices.Contains(g.States, "clutter") {
		p.Labels[0] = "(clutter)"
	}
	labels := len(p.Labels)
	unary := make([]float64, len(p.Unary)*labels)
	for i, cost := range g.Nodes[use] {
		p.Unary[i] = unary[i*labels:][:labels:labels]
		p.Unary[i][first] = cost
		for a := range n {
			p.Unary[i][first+a] = cost + g.StateCosts[evidenceAt(n)]*g.Evidence[i*n+a]
		}
	}
	ports := [2]mrf.PortID{p.AddPort(g.port("out", end, divide, labels)), p.AddPort(g.port("in", start, merge, labels))}
	constant := mrf.NewTable("link", labels, labels, func(_, _ int) float64 { return 1 })
	p.Pairs = make([]mrf.Pair, len(g.Links), len(g.Links)+len(g.Rivals))
	for e, l := range g.Links {
		required, corrected := g.Verdicts[[2]int32{l.From, l.To}]
		p.Pairs[e] = mrf.Pair{I: int(l.From), J: int(l.To), Cost: constant.Times(l.Cost), Ports: ports, Required: required}
		if corrected && !required {
			p.Pairs[e].Cost = constant.Times(inf)
		} else if n > 0 {
			p.Pairs[e].Cost = mrf.NewTable("", labels, labels, func(a, b int) float64 {
				return l.Cost + g.StateCosts[transitionAt(n, max(a-first, 0), max(b-first, 0))]
			}).Times(1)
		}
	}
	exclusive := mrf.NewTable("rivals", labels, labels, func(a, b int) float64 { return [2]float64{0, inf}[min(a, b, 1)] })
	for _, two := range g.Rivals {
		p.Pairs = append(p.Pairs, mrf.Pair{I: int(two[0]), J: int(two[1]), Cost: exclusive.Times(1), Fixed: true})
	}
	return p
}

// port returns the port at which no link costs the kind lone, and two links the kind double. Clutter has no link.
func (g *graph) port(name string, lone, double, labels int) mrf.Port {
	none, two, degrees := g.Nodes[lone], g.Nodes[double], 3
	if two == nil {
		two, degrees = none, 2
	}
	port, costs := mrf.Port{Name: name, NodeCost: make([]mrf.DegreeCosts, len(none))}, []float64(nil)
	for i := range none {
		if i == 0 || none[i] != none[i-1] || two[i] != two[i-1] {
			costs = append(make([]float64, 0, degrees*labels), []float64{0, inf, inf}[:degrees*g.firstState()]...)
			for a := range labels - g.firstState() {
				costs = append(costs, []float64{g.eventCost(lone, i, a), 0, g.eventCost(double, i, a)}[:degrees]...)
			}
		}
		port.NodeCost[i] = mrf.DegreeCosts{Degrees: degrees, Cost: costs}
	}
	return port
}

// eventEntries lists the StateCosts that are added to detection i's cost of a kind in state a. A start or an end that is
// free, as at the ends of the video, stays so.
func (g *graph) eventEntries(kind, i, a int) []int {
	n := len(g.States)
	if n == 0 || kind == use || kind == merge || kind != divide && g.Nodes[kind][i] == 0 {
		return nil
	}
	entries := []int{eventAt(n, kind, a)}
	for k := 0; kind == divide && k < len(g.Daughters[i]); k++ {
		entries = append(entries, daughterAt(n, g.Daughters[i][k]))
	}
	return entries
}

func (g *graph) eventCost(kind, i, a int) float64 {
	if g.Nodes[kind] == nil {
		return inf
	}
	cost := g.Nodes[kind][i]
	for _, k := range g.eventEntries(kind, i, a) {
		cost += g.StateCosts[k]
	}
	return cost
}

var errInfeasible = errors.New("the costs forbid all tracks")

// solve returns the best answer that the settings allow. It is an error if there is none.
func (g *graph) solve(ctx context.Context, settings infer.Settings) (mrf.Result, error) {
	result, err := infer.Solve(ctx, g.problem(), settings)
	switch {
	case err != nil || errors.Is(ctx.Err(), context.Canceled):
		return result, cmp.Or(err, ctx.Err())
	case result.Status == mrf.Infeasible:
		return result, errInfeasible
	case result.Labels == nil:
		return result, fmt.Errorf("the solver stopped (%s) with no answer", result.Stop)
	}
	return result, nil
}

// part returns the graph of some rows, which are in order, and of what joins them. edges has the numbers of its links in g.
func (g *graph) part(rows []int32) (part *graph, edges []int) {
	part = &graph{Verdicts: map[[2]int32]bool{}, Clutter: g.Clutter, States: g.States, StateCosts: g.StateCosts, Daughters: gather(g.Daughters, rows)}
	place := slices.Repeat([]int32{none}, len(g.Nodes[use]))
	for k, i := range rows {
		place[i] = int32(k)
		part.Evidence = append(part.Evidence, g.Evidence[int(i)*len(g.States):][:len(g.States)]...)
	}
	copy(part.Nodes[:], gatherAll(g.Nodes[:], rows))
	for e, l := range g.Links {
		if from, to := place[l.From], place[l.To]; from != none && to != none {
			part.Links, edges = append(part.Links, Link{from, to, l.Cost}), append(edges, e)
		}
	}
	for two, verdict := range g.Verdicts {
		part.Verdicts[[2]int32{place[two[0]], place[two[1]]}] = verdict
	}
	for _, two := range g.Rivals {
		if from, to := place[two[0]], place[two[1]]; from != none && to != none {
			part.Rivals = append(part.Rivals, [2]int32{from, to})
		}
	}
	return part, edges
}
