// Package disjoint is the union-find structure.
package disjoint

// Sets partitions the numbers below its length.
type Sets []int32

// New returns n sets of one number each.
func New(n int) Sets {
	s := make(Sets, n)
	for i := range s {
		s[i] = int32(i)
	}
	return s
}

// Find returns the least number in the set of i.
func (s Sets) Find(i int) int {
	for int(s[i]) != i {
		s[i] = s[s[i]]
		i = int(s[i])
	}
	return i
}

// Join merges the sets of i and j, and reports whether they were apart.
func (s Sets) Join(i, j int) bool {
	x, y := s.Find(i), s.Find(j)
	s[max(x, y)] = int32(min(x, y))
	return x != y
}

// Roots returns the least number in the set of each number, and the size of the set at each such root.
func (s Sets) Roots() (roots, sizes []int) {
	roots, sizes = make([]int, len(s)), make([]int, len(s))
	for i := range roots {
		roots[i] = s.Find(i)
		sizes[roots[i]]++
	}
	return roots, sizes
}

// Components is Roots for the connected components of a graph.
func Components(nodes int, edges [][2]int) (roots, sizes []int) {
	s := New(nodes)
	for _, edge := range edges {
		s.Join(edge[0], edge[1])
	}
	return s.Roots()
}
