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
