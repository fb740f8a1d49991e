package star

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"mrfopt/internal/base/buffer"
	"mrfopt/mrf"
)

// tableSorter sorts each table once for each sign of the weight.
type tableSorter struct {
	bySign [2]struct {
		last sortedPrefix
		all  map[*mrf.Table]sortedPrefix
	}
	// entries and tables are blocks of storage, since a problem may have a table for each pair.
	entries []Entry
	tables  []sortedTable
}

// sortedPrefix is a sorted table that holds at least the entries whose signed value is below limit.
type sortedPrefix struct {
	*sortedTable
	source *mrf.Table
	limit  float64
}

// below returns the sorted table, and the number of its entries whose weighted cost is below limit.
func (s *tableSorter) below(table *mrf.Table, weight, limit float64) (*sortedTable, int) {
	if weight == 0 && limit <= 0 {
		return nil, 0
	}
	const rounding = 1e-12
	wanted := limit / math.Abs(weight)
	wanted *= 1 + math.Copysign(rounding, wanted)
	cache := &s.bySign[math.Float64bits(weight)>>63]
	if cache.last.sortedTable != nil && cache.last.source != table {
		if cache.all == nil {
			cache.all = map[*mrf.Table]sortedPrefix{}
		}
		cache.all[cache.last.source] = cache.last
		cache.last = cache.all[table]
	}
	seen := cache.last.sortedTable != nil
	switch {
	case !seen:
		cache.last = s.sort(table, math.Copysign(1, weight), wanted)
	case cache.last.limit < wanted:
		cache.last = s.sort(table, math.Copysign(1, weight), inf)
	}
	cache.last.shared = seen
	entries := cache.last.entries
	if len(entries) == 0 || weight*entries[len(entries)-1].Value < limit {
		return cache.last.sortedTable, len(entries)
	}
	return cache.last.sortedTable, sort.Search(len(entries), func(k int) bool { return weight*entries[k].Value >= limit })
}

func (s *tableSorter) sort(table *mrf.Table, sign, limit float64) sortedPrefix {
	const largestBlock = 1 << 14
	if cap(s.entries)-len(s.entries) < len(table.Cost) {
		s.entries = make([]Entry, 0, max(len(table.Cost), min(4*cap(s.entries), largestBlock)))
	}
	if len(s.tables) == cap(s.tables) {
		s.tables = make([]sortedTable, 0, min(4*cap(s.tables)+2, largestBlock))
	}
	start := len(s.entries)
	for a := range table.Rows {
		for b, value := range table.Cost[a*table.Cols:][:table.Cols] {
			if sign*value < limit && value < inf {
				s.entries = append(s.entries, Entry{[2]uint16{uint16(a), uint16(b)}, value})
			}
		}
	}
	entries := slices.Clip(s.entries[start:])
	slices.SortFunc(entries, func(x, y Entry) int { return cmp.Compare(sign*x.Value, sign*y.Value) })
	s.tables = append(s.tables, sortedTable{costs: table.Cost, entries: entries, leaders: leadersOf(table, entries)})
	return sortedPrefix{&s.tables[len(s.tables)-1], table, limit}
}

// leadersOf returns the first entry of each row and each column, or all entries if they are not many more.
func leadersOf(table *mrf.Table, entries []Entry) []Entry {
	if len(entries) <= 4*(table.Rows+table.Cols) {
		return entries
	}
	var leaders []Entry
	rowSeen, colSeen := make([]bool, table.Rows), make([]bool, table.Cols)
	for _, entry := range entries {
		a, b := entry.Label[0], entry.Label[1]
		if !rowSeen[a] || !colSeen[b] {
			rowSeen[a], colSeen[b] = true, true
			leaders = append(leaders, entry)
		}
	}
	return leaders
}

// gatherTables copies the sorted entries of the small tables that belong to one edge each into the order of the edges.
// A pass over a large model otherwise spends most of its time waiting for them.
func (m *Model) gatherTables() {
	const cachedEdges, mostEntries = 1 << 14, 64
	if len(m.Edges) <= cachedEdges {
		return
	}
	var tables buffer.Arena[sortedTable]
	var entries buffer.Arena[Entry]
	for e := range m.Edges {
		edge := &m.Edges[e]
		if old := edge.table; !old.shared && len(old.entries) <= mostEntries {
			own := entries.Clone(old.entries)
			edge.table = &tables.Take(1)[0]
			*edge.table = sortedTable{costs: old.costs, entries: own, leaders: own}
		}
	}
}
