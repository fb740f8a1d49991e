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

func (s Sets) find(i int32) int32 {
	for s[i] != i {
		s[i] = s[s[i]]
		i = s[i]
	}
	return i
}

// Join merges the sets of i and j, and reports whether they were apart.
func (s Sets) Join(i, j int) bool {
	x, y := s.find(int32(i)), s.find(int32(j))
	s[max(x, y)] = min(x, y)
	return x != y
}
