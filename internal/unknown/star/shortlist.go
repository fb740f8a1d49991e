package star

import "slices"

// columnsPerPort limits what a shortlist gives at once, if there are many labels.
const columnsPerPort = 6

// Shortlist keeps, of the columns offered to it, the best one for each label of each port.
type Shortlist struct {
	model *Model
	best  []Column
}

// NewShortlist returns an empty shortlist.
func NewShortlist(m *Model) *Shortlist {
	return &Shortlist{m, slices.Repeat([]Column{{Reduced: inf}}, m.portSlots)}
}

// Offer keeps c if it beats the best at either end. Each end breaks ties in its own way, lest all pick one neighbour.
func (s *Shortlist) Offer(c Column) {
	for side, q := range s.model.Edges[c.Edge].Port {
		slot := s.model.Ports[q].Slot + int(c.Labels[side])
		best := &s.best[slot]
		if c.Reduced < best.Reduced || c.Reduced == best.Reduced && Hash(int32(slot), c.Edge) < Hash(int32(slot), best.Edge) {
			*best = c
		}
	}
}

// Take empties the list and returns its distinct columns, the best first.
func (s *Shortlist) Take() []Column {
	var columns []Column
	for slot, c := range s.best {
		if c.Reduced < inf {
			columns = append(columns, c)
			s.best[slot].Reduced = inf
		}
	}
	SortColumns(columns)
	columns = slices.Compact(columns)
	return columns[:min(columnsPerPort*len(s.model.Ports), len(columns))]
}
