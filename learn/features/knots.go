package features

import (
	"fmt"
	"math"
	"slices"

	"github.com/samber/lo"

	"mrfopt/learn/data"
)

// Related pairs are few and near, so a pair's knots crowd towards the low end.
var (
	nodeQuantiles  = []float64{0.05, 0.275, 0.5, 0.725, 0.95}
	pairQuantiles  = []float64{0.01, 0.08, 0.25, 0.55, 0.95}
	crossQuantiles = []float64{0.05, 0.4, 0.9}
)

// Quantiles are taken over up to quantileSample subjects, evenly spaced among the first mostPairs.
const quantileSample, mostPairs = 10_000, 2_000_000

// fitMeasures chooses the measures and their knots. Where the true edges are known, they supply half of the pairs for
// that, since in a crowd they would otherwise all fall below the second knot.
func (enc *boundEncoder) fitMeasures(frames []*data.Frame) error {
	if enc.bodies == nil {
		return nil
	}
	var nodes, edges, others [][2]*body
	for _, f := range frames {
		people := enc.bodies[f]
		for i := range people {
			nodes = append(nodes, [2]*body{&people[i]})
		}
		if enc.Graph == None || enc.Graph == Chain || enc.Graph == Grid || len(others) > mostPairs {
			continue
		}
		pairs, err := enc.pairs(f)
		if err != nil {
			return fmt.Errorf("frame %s: %w", f.ID(), err)
		}
		isEdge := enc.trueEdges(f)
		for _, pair := range pairs {
			ends := [2]*body{&people[pair.I], &people[pair.J]}
			if isEdge(pair) {
				edges = append(edges, ends)
			} else {
				others = append(others, ends)
			}
		}
	}
	count := quantileSample
	if len(edges) > 0 && len(others) > 0 {
		count = min(count/2, len(edges), len(others))
	}
	useful := slices.DeleteFunc(slices.Clone(pairFormulas), func(f formula) bool { return f.grouping && enc.Graph != Observed })
	enc.NodeMeasures = measuresOf(nodeFormulas, nodeQuantiles, someSubjects(nodes, quantileSample), false)
	enc.PairMeasures = measuresOf(useful, pairQuantiles, append(someSubjects(edges, count), someSubjects(others, count)...), enc.Graph == Observed)
	enc.PairScale = 1 / math.Sqrt(float64(len(enc.Labels)))
	return nil
}

// someSubjects returns up to count, evenly spaced. Each of all is a person, and another or nil.
func someSubjects(all [][2]*body, count int) []subject {
	subjects := make([]subject, min(count, len(all)))
	for k := range subjects {
		ends := all[k*len(all)/len(subjects)]
		subjects[k].body = ends[0]
		if ends[1] != nil {
			subjects[k] = pairSubject(ends[0], ends[1], longSpan)
		}
	}
	return subjects
}

// measuresOf returns the measures that vary over the subjects, and their crosses.
func measuresOf(all []formula, quantiles []float64, subjects []subject, ramps bool) (measures []Measure) {
	coarse := func(name string) *Measure {
		f := all[slices.IndexFunc(all, func(f formula) bool { return f.name == name })]
		return &Measure{Name: name, Knots: f.knots(crossQuantiles, subjects), Mutual: f.mutual}
	}
	for _, f := range all {
		measures = append(measures, Measure{Name: f.name, Knots: f.knots(quantiles, subjects), Ramps: ramps && f.classes == 0, Mutual: f.mutual})
		if f.by != "" {
			crossed := coarse(f.name)
			crossed.By = coarse(f.by)
			crossed.Mutual = crossed.Mutual && crossed.By.Mutual
			measures = append(measures, *crossed)
		}
	}
	return slices.DeleteFunc(measures, func(m Measure) bool { return len(m.Knots) < 2 || m.By != nil && len(m.By.Knots) < 2 })
}

// knots returns the distinct quantiles of the formula's values, or its classes. There are none if it has no values.
func (f formula) knots(quantiles []float64, subjects []subject) []float64 {
	values := lo.Times(len(subjects), func(k int) float64 { return f.value(&subjects[k]) })
	values = slices.DeleteFunc(values, func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) })
	switch {
	case len(values) == 0:
		return nil
	case f.classes > 0:
		return lo.RangeFrom(0.0, f.classes)
	}
	slices.Sort(values)
	return slices.Compact(lo.Map(quantiles, func(quantile float64, _ int) float64 { return values[int(quantile*float64(len(values)))] }))
}
