package bipartite

// search is Dijkstra's algorithm on reduced costs, from a vertex whose degree is not its quota.
//
// A path alternates between vertices that must gain an edge and vertices that must lose one. The first kind all lie on
// one side. It ends at a vertex whose degree is then nearer its quota, or at one that pays to change its quota.
type search struct {
	labels []label
	queue  queue
	// gaining is the side whose vertices gain an edge.
	gaining int32
	// end is the label at which the shortest path so far ends, or none, and length is that path's length.
	end    int32
	length float64
	// endless says that no path ends, so that the search finds all distances.
	endless bool
	// work counts the arcs and vertices that searches have scanned.
	work int
}

// label is the shortest way to a vertex that a search knows.
type label struct {
	distance float64
	// The way comes from the label previous, along edge.
	vertex, previous, edge int32
}

// direction returns 1 if vertex v gains an edge in the search, and −1 if it loses one.
func (s *search) direction(v int32) int32 { return 1 - 2*((v^s.gaining)&1) }

// takeWork returns about the nanoseconds that the searches have taken since the last call.
func (g *Graph) takeWork() int {
	const perArc = 10
	work := g.search.work * perArc
	g.search.work = 0
	return work
}

// augment brings the degree of root one nearer to its quota, along a shortest path. If none is shorter than budget, it
// reports false, and only moves the prices. Either way the bound rises by the length that was searched.
func (g *Graph) augment(root int32, budget float64) bool {
	s := &g.search
	s.begin(root&1, budget)
	if g.vertices[root].degree > g.vertices[root].quota {
		s.gaining ^= 1
	}
	g.reach(label{0, root, none, none})
	g.explore()
	if s.length == inf {
		g.refute()
		return false
	}
	for _, l := range s.labels {
		if l.distance < s.length {
			g.movePrice(l.vertex, float64(s.direction(l.vertex))*(l.distance-s.length))
		}
	}
	if s.end == none {
		return false
	}
	last := s.labels[s.end].vertex
	for l := s.labels[s.end]; l.previous != none; l = s.labels[l.previous] {
		g.flip(l.vertex, l.edge)
	}
	if own, direction := &g.vertices[last], s.direction(last); (own.quota-own.degree)*direction > 0 {
		g.save(last)
		own.quota -= direction
	}
	return true
}

// begin starts a search with no labels.
func (s *search) begin(gaining int32, budget float64) {
	s.labels, s.queue, s.end, s.length, s.gaining = s.labels[:0], s.queue[:0], none, budget, gaining
}

// explore labels the vertices that are nearer than the end of the shortest path, or than the budget.
func (g *Graph) explore() {
	s := &g.search
	for len(s.queue) > 0 && s.queue[0].distance < s.length {
		if next := s.queue.take(); next.distance == s.labels[next.label].distance {
			g.scan(next.label)
		}
	}
	for _, l := range s.labels {
		g.vertices[l.vertex].label = 0
	}
}

// scan follows the edges that a labelled vertex can gain, or those that it can lose.
func (g *Graph) scan(from int32) {
	s := &g.search
	v, distance := s.labels[from].vertex, s.labels[from].distance
	arcs, own, direction := g.Arcs(v), &g.vertices[v], float64(s.direction(v))
	if direction > 0 {
		arcs = arcs[own.degree:]
	} else {
		arcs = arcs[:own.degree]
	}
	s.work += len(arcs) + 1
	for _, arc := range arcs {
		other := &g.vertices[arc.To]
		further := distance + direction*(arc.Cost+own.price+other.price)
		if further >= s.length {
			continue
		}
		if further < distance { // by rounding
			further = distance
		}
		if other.label == 0 || further < s.labels[other.label-1].distance {
			g.reach(label{further, arc.To, from, arc.Edge})
		}
	}
}

// reach gives a vertex a better label, and tries to end the path there.
func (g *Graph) reach(l label) {
	s, own := &g.search, &g.vertices[l.vertex]
	if own.label == 0 {
		s.labels = append(s.labels, l)
		own.label = int32(len(s.labels))
	} else {
		s.labels[own.label-1] = l
	}
	length, direction := l.distance, s.direction(l.vertex)
	if s.endless {
		length = inf
	} else if (own.quota-own.degree)*direction >= 0 {
		length += g.quotaStep(l.vertex, -direction)
	}
	if length < s.length {
		s.end, s.length = own.label-1, length
	}
	switch {
	case l.distance >= s.length:
	case direction < 0 && own.degree <= 1: // Passing the label on is cheaper than queueing it.
		g.scan(own.label - 1)
	default:
		s.queue.add(entry{l.distance, own.label - 1})
	}
}

// quotaStep returns the reduced cost of adding 1 or −1 to the quota of a vertex.
func (g *Graph) quotaStep(v, step int32) float64 {
	own, costs := &g.vertices[v], g.DegreeCosts(v)
	quota := own.quota + step
	if quota < 0 || int(quota) >= len(costs) {
		return inf
	}
	if cost := costs[quota] - costs[own.quota] - float64(step)*own.price; cost > 0 {
		return cost
	}
	return 0
}
