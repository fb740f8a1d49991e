package features

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/samber/lo"

	"mrfopt/learn"
)

// Measure is a built-in quantity, such as a distance. It has a feature for each knot: a value between two knots is
// shared between them, so costs are piecewise linear in it. The knots are quantiles of the training data, which makes
// the unit of length immaterial. An unknown value is shared among all the knots.
type Measure struct {
	Name  string    `json:"name"`
	Knots []float64 `json:"knots"`
	// By crosses the measure with a second one. There is then a feature for each pair of their knots.
	By *Measure `json:"by,omitempty"`
	// Ramps gives a feature to each interval between knots instead, which rises from −¼ to ¼ along it. The costs can be
	// the same, but the regulariser then favours smooth ones, since a weight is a slope.
	Ramps bool `json:"ramps,omitempty"`
	// Mutual says that the measure of a pair is taken once and serves both ends, which see the same value.
	Mutual bool `json:"mutual,omitempty"`
}

// boundMeasure is a measure with its formula, and that of the measure that crosses it.
type boundMeasure struct {
	Measure
	formula, by formula
	// first is the number of its first feature, among those of the measures.
	first int
}

func bindMeasures(measures []Measure, all []formula) ([]boundMeasure, error) {
	bound, first := make([]boundMeasure, len(measures)), 0
	for k, m := range measures {
		f, err := formulaOf(&m, all)
		by, byErr := formulaOf(cmp.Or(m.By, &m), all)
		if err := cmp.Or(err, byErr); err != nil {
			return nil, err
		}
		bound[k] = boundMeasure{m, f, by, first}
		first += m.width()
	}
	return bound, nil
}

func formulaOf(m *Measure, all []formula) (formula, error) {
	index := slices.IndexFunc(all, func(f formula) bool { return f.name == m.Name })
	if index < 0 || len(m.Knots) < 2 || !slices.IsSorted(m.Knots) {
		return formula{}, fmt.Errorf("the measure %q is unknown, or its knots do not rise", m.Name)
	}
	return all[index], nil
}

func (m *Measure) width() int {
	switch {
	case m.Ramps:
		return len(m.Knots) - 1
	case m.By != nil:
		return len(m.Knots) * len(m.By.Knots)
	}
	return len(m.Knots)
}

func totalWidth(measures []Measure) int {
	return lo.SumBy(measures, func(m Measure) int { return m.width() })
}

// shares yields the knots among which x is shared, each with its share.
func (m *Measure) shares(x float64, yield func(knot int, share float64)) {
	above := sort.SearchFloat64s(m.Knots, x)
	switch {
	case math.IsNaN(x):
		for knot := range m.Knots {
			yield(knot, 1/float64(len(m.Knots)))
		}
	case above == len(m.Knots):
		yield(above-1, 1)
	case above == 0 || m.Knots[above] == x:
		yield(above, 1)
	default:
		share := (x - m.Knots[above-1]) / (m.Knots[above] - m.Knots[above-1])
		yield(above-1, 1-share)
		yield(above, share)
	}
}

// addRamps appends a feature for each interval: the share of x that lies on the knots above it, centred and halved.
func (m *Measure) addRamps(out *learn.Vector, offset int, x float64) {
	indices, values := out.Index, out.Value
	for interval, low := range m.Knots[:len(m.Knots)-1] {
		high, above := m.Knots[interval+1], 0.0
		switch {
		case math.IsNaN(x):
			above = 1 - float64(interval+1)/float64(len(m.Knots))
		case x >= high:
			above = 1
		case x > low:
			above = (x - low) / (high - low)
		}
		indices, values = append(indices, int32(offset+interval)), append(values, above/2-0.25)
	}
	out.Index, out.Value = indices, values
}

// measure appends the features of the measures to out, counting from offset.
func measure(out *learn.Vector, offset int, measures []boundMeasure, s *subject) {
	for k := range measures {
		m := &measures[k]
		x, first := m.formula.value(s), offset+m.first
		switch {
		case m.Ramps:
			m.addRamps(out, first, x)
		case m.By != nil:
			y := m.by.value(s)
			m.shares(x, func(row int, share float64) {
				m.By.shares(y, func(column int, byShare float64) { out.Add(first+row*len(m.By.Knots)+column, share*byShare) })
			})
		default:
			m.shares(x, func(knot int, share float64) { out.Add(first+knot, share) })
		}
	}
}
