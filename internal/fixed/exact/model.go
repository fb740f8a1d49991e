package exact

import (
	"mrfopt/internal/base/buffer"
	"mrfopt/internal/fixed/minsum"
	"mrfopt/internal/fixed/passing"
)

// sizesOf sets sizes to the label counts of the nodes, and returns it.
func sizesOf(nodes []int, unary [][]float64, sizes []int) []int {
	for k, i := range nodes {
		sizes[k] = len(unary[i])
	}
	return sizes
}

// labellings returns the number of labellings of the nodes.
func labellings(nodes []int, unary [][]float64) float64 {
	count := 1.0
	for _, i := range nodes {
		count *= float64(len(unary[i]))
	}
	return count
}

// unprunedEntries counts the table entries that have no pruned label. Of those, copied is the number in shared tables
// that have a pruned label, which presolve would have to copy. total is the number of all entries.
func unprunedEntries(m *passing.Model, domains [][]float64) (unpruned, copied, total int) {
	counts := make([]int32, len(domains))
	for i, costs := range domains {
		counts[i] = int32(minsum.CountAllowed(costs))
	}
	for f := range m.Terms {
		t, size := &m.Terms[f], 1
		for _, i := range t.Scope {
			size *= int(counts[i])
		}
		unpruned, total = unpruned+size, total+len(t.Table)
		if t.Shared && size < len(t.Table) {
			copied += size
		}
	}
	return unpruned, copied, total
}

// modelBytes estimates the memory of a subproblem on m.
func modelBytes(m *passing.Model) int64 {
	const bytesPerTerm = 200 // and half as many for a node
	total := bytesPerTerm / 2 * len(m.Unary)
	for f := range m.Terms {
		t := &m.Terms[f]
		total += bytesPerTerm + 8*len(t.Multipliers)
		if !t.Shared {
			total += 4 * len(t.Table) // about half of the tables are those of the model it came from
		}
	}
	return int64(total)
}

// extract returns the model of some nodes, with a copy of their domains, and of some terms among them, which share
// their multipliers with d. It sets index[i] to the new number of each of the nodes.
func extract(d *passing.Dual, nodes []int, terms []int32, index []int) *passing.Model {
	part := &passing.Model{Unary: make([][]float64, len(nodes)), Terms: make([]passing.Term, len(terms))}
	var costs buffer.Arena[float64]
	for k, i := range nodes {
		part.Unary[k], index[i] = costs.Clone(d.Domains[i]), k
	}
	var scopes buffer.Arena[int]
	for k, f := range terms {
		part.Terms[k] = renumbered(d.Terms[f], index, &scopes)
	}
	return part
}

// renumbered returns t with index[i] in place of each node i.
func renumbered(t passing.Term, index []int, scopes *buffer.Arena[int]) passing.Term {
	t.Scope = scopes.Clone(t.Scope)
	for k, i := range t.Scope {
		t.Scope[k] = index[i]
	}
	return t
}
