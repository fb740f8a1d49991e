package exact

import "mrfopt/internal/pages"

// tableStore holds the tables of one set of mini-buckets at a time. Its blocks are reused, and are small enough that making one
// does not delay a stop.
type tableStore struct {
	blocks [][]float64
	// next is the first block not in use, free the rest of one that is, and wanted the entries still to be taken.
	next, wanted int
	free         []float64
}

// reset frees all tables, for new ones of the given total size.
func (s *tableStore) reset(total int) { s.next, s.wanted, s.free = 0, total, nil }

// take returns n entries with any content.
func (s *tableStore) take(n int) []float64 {
	const largestBlock = 1 << 21
	from := s.free
	if n > len(from) {
		if s.next == len(s.blocks) {
			s.blocks = append(s.blocks, nil)
		}
		if len(s.blocks[s.next]) < n {
			s.blocks[s.next] = pages.Make[float64](max(n, min(s.wanted, largestBlock)/n*n))
		}
		from = s.blocks[s.next]
		s.next++
	}
	if n <= len(s.free) || len(from)-n > len(s.free) {
		s.free = from[n:]
	}
	s.wanted -= n
	return from[:n:n]
}

// trim drops the blocks that are not in use.
func (s *tableStore) trim() {
	clear(s.blocks[s.next:])
	s.blocks = s.blocks[:s.next]
}
