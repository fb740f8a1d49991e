package star

// Slabs cuts the nodes into sets whose full sweeps take at most about mostWork each. A focus takes several times the
// memory of the multipliers, so a large model is better focused a slab at a time. The slabs are runs of a breadth-first
// order. It returns nil if one would do, or if they would part over a tenth of the edges, or any terms.
func (d *Dual) Slabs(mostWork int) (slabs [][]int32) {
	const edgesPerCutEdge = 10
	count := d.FullSweepWork()/mostWork + 1
	if count == 1 || len(d.Terms) > 0 {
		return nil
	}
	order, slabOf := d.breadthFirst(), make([]int32, d.Nodes())
	for k := range count {
		slabs = append(slabs, order[k*len(order)/count:(k+1)*len(order)/count])
		for _, i := range slabs[k] {
			slabOf[i] = int32(k)
		}
	}
	cut := 0
	for e := range int32(len(d.Edges)) {
		if slabOf[d.End(e, 0)] != slabOf[d.End(e, 1)] {
			cut++
		}
	}
	if cut*edgesPerCutEdge > len(d.Edges) {
		return nil
	}
	return slabs
}

// breadthFirst returns all nodes in the order of breadth-first searches along the edges.
func (d *Dual) breadthFirst() []int32 {
	order, seen := make([]int32, 0, d.Nodes()), make([]bool, d.Nodes())
	visit := func(i int32) {
		if !seen[i] {
			order, seen[i] = append(order, i), true
		}
	}
	next := 0
	for root := range int32(d.Nodes()) {
		for visit(root); next < len(order); next++ {
			for _, h := range d.graph.halvesAt(d.Model, order[next]) {
				visit(d.across(h))
			}
		}
	}
	return order
}
