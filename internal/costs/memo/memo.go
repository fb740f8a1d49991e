// Package memo remembers what was computed from a table of costs, since many terms may share one table.
package memo

// cheaperThanLookup is the number of costs up to which computing again is faster than a map.
const cheaperThanLookup = 64

type key struct {
	first  *float64
	length int
}

// ByTable holds a value for each table, which it knows by its place in memory. The zero value is empty.
type ByTable[V any] struct {
	last      key
	lastValue V
	large     map[key]V
}

// Get returns compute(costs), and calls it only once for a large table or for a run of calls on one table.
func (m *ByTable[V]) Get(costs []float64, compute func([]float64) V) V {
	k := key{&costs[0], len(costs)}
	switch {
	case k == m.last:
	case len(costs) <= cheaperThanLookup:
		m.last, m.lastValue = k, compute(costs)
	default:
		value, known := m.large[k]
		if !known {
			if m.large == nil {
				m.large = map[key]V{}
			}
			value = compute(costs)
			m.large[k] = value
		}
		m.last, m.lastValue = k, value
	}
	return m.lastValue
}
