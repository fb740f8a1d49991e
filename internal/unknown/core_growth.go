package unknown

import (
	"context"
	"slices"

	"mrfopt/internal/base/disjoint"
	"mrfopt/internal/base/heap"
)

// growth merges the pieces of a core around their conflicts.
type growth struct {
	*core
	// groups joins the numbers of pieces, and size has the nodes of each group at its root.
	groups disjoint.Sets
	size   []int32
	// joined counts the merges.
	joined int
	// reached marks the nodes whose links have been followed.
	reached  []bool
	frontier heap.Min[link]
}

// link is a node that a group could take in, with the margin of the decision that binds the two.
type link struct {
	node   int32
	margin float64
}

func (l link) Before(other link) bool { return l.margin < other.margin }

// grow merges the two pieces of each conflict, with the nodes near them that are most ambiguous. It reports false, and
// changes nothing, if one piece would have most of the component and be small enough to solve it whole.
func (c *core) grow(ctx context.Context, conflicts [][2]int32, round int) bool {
	s, nodes := c.subproblem, len(c.partition.Piece)
	g := &growth{core: c, groups: disjoint.New(nodes), size: make([]int32, nodes), reached: make([]bool, nodes)}
	for _, number := range c.partition.Piece {
		g.size[number]++
	}
	budgets := c.growthBudgets(conflicts, round)
	for k, pair := range conflicts {
		if ended(ctx) {
			return false
		}
		g.join(pair[0], pair[1])
		g.spread(pair, budgets[k])
	}
	wide := round == 0 && 3*g.joined > nodes // The core would soon be everything.
	if round == 0 {
		c.cluster = make([]int32, nodes)
		for i := range c.cluster {
			c.cluster[i] = int32(g.groupOf(int32(i)))
			if int(g.size[c.cluster[i]]) > c.largestCluster() {
				c.cluster[i] = int32(i)
			}
		}
	}
	if wide {
		for i := range int32(nodes) {
			g.join(0, i)
		}
	}
	largest := int(slices.Max(g.size))
	if largest > c.tileNodes && round > 0 && c.tiled {
		c.tileNodes *= 2
	}
	if s.shared.lpSolver() == nil && largest > smallNodes || largest > nodes/2 && nodes <= 2*c.tileNodes {
		return false
	}
	g.renumber(round)
	return true
}

// growthBudgets returns the nodes that each conflict adds to its piece. A piece must be solved again however little it
// grows, so a large one grows by a share of its size.
func (c *core) growthBudgets(conflicts [][2]int32, round int) []int {
	larger := func(pair [2]int32) *piece {
		x, y := c.pieces[c.partition.Piece[pair[0]]], c.pieces[c.partition.Piece[pair[1]]]
		if x == nil || y != nil && len(y.nodes) > len(x.nodes) {
			return y
		}
		return x
	}
	counts := map[*piece]int{}
	for _, pair := range conflicts {
		counts[larger(pair)]++
	}
	budgets := make([]int, len(conflicts))
	for k, pair := range conflicts {
		budgets[k] = growthPerRound * 3 / 2
		if p := larger(pair); p != nil {
			budgets[k] += growthPerRound*round + min(int(growthShare*float64(len(p.nodes)))/counts[p], mostGrowth)
		}
	}
	return budgets
}

func (g *growth) groupOf(i int32) int { return g.groups.Find(int(g.partition.Piece[i])) }

func (g *growth) join(i, j int32) {
	x, y := g.groupOf(i), g.groupOf(j)
	if g.groups.Join(x, y) {
		g.joined++
		g.size[min(x, y)], g.size[max(x, y)] = g.size[x]+g.size[y], 0
	}
}

// spread takes into the group of a conflict all nodes that are tied with it, and budget more. A conflict at a small hole
// in a large piece leaves most of its budget, which then goes to the border nearby: the next conflict is likely there.
func (g *growth) spread(conflict [2]int32, budget int) {
	g.frontier = append(g.frontier[:0], link{conflict[0], 0}, link{conflict[1], 0})
	budget = g.takeFrontier(conflict[0], budget)
	if budget > firstRegion {
		g.addBorderNear(conflict, budget)
		g.takeFrontier(conflict[0], budget)
	}
}

// takeFrontier takes nodes into the group of member, the most ambiguous links first, and returns the budget that is left.
// It passes through other pieces only along ties.
func (g *growth) takeFrontier(member int32, budget int) int {
	tied := 2 * g.subproblem.width
	for len(g.frontier) > 0 {
		next := g.frontier.Take()
		if next.margin > tied {
			if budget == 0 {
				break
			}
			if g.size[g.groupOf(next.node)] > 1 {
				continue
			}
			budget--
		}
		g.join(member, next.node)
		if g.reached[next.node] {
			continue
		}
		g.reached[next.node] = true
		g.partition.Links(next.node, func(j int32, margin float64) {
			if margin < inf && g.groupOf(j) != g.groupOf(next.node) {
				g.frontier.Add(link{j, margin})
			}
		})
	}
	return budget
}

// addBorderNear puts on the frontier the links that leave the group from its count nodes nearest to a conflict.
func (g *growth) addBorderNear(conflict [2]int32, count int) {
	group, near := g.groupOf(conflict[0]), conflict[:]
	seen := map[int32]bool{conflict[0]: true, conflict[1]: true}
	for k := 0; k < len(near) && k < count; k++ {
		g.partition.Links(near[k], func(j int32, margin float64) {
			switch {
			case margin == inf:
			case g.groupOf(j) != group:
				g.frontier.Add(link{j, margin})
			case !seen[j]:
				seen[j], near = true, append(near, j)
			}
		})
	}
}

// renumber makes a fresh piece of each group that has changed, or several if it is too large.
func (g *growth) renumber(round int) {
	numbers := g.partition.Piece
	members := map[int][]int32{}
	var roots []int
	for i, number := range numbers {
		root := g.groups.Find(int(number))
		if old := g.pieces[number]; g.size[root] == 1 || old != nil && len(old.nodes) == int(g.size[root]) {
			continue
		}
		if members[root] == nil {
			roots = append(roots, root)
		}
		members[root] = append(members[root], int32(i))
	}
	for _, root := range roots {
		nodes, bound := members[root], 0.0
		for _, i := range nodes {
			if old := g.pieces[numbers[i]]; old == nil {
				bound += g.partition.ValueAlone(i)
			} else if numbers[i] == i {
				bound += old.bound
			}
		}
		for _, i := range nodes {
			delete(g.pieces, i)
			numbers[i] = nodes[0]
		}
		if len(nodes) <= g.tileNodes {
			g.pieces[nodes[0]] = &piece{nodes: nodes, bound: bound, effort: briefNodes, fresh: true}
		} else {
			g.tiled = true
			g.tile(nodes, round)
		}
	}
}
