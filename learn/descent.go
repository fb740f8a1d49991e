package learn

import (
	"math"

	"github.com/samber/lo"
	"gonum.org/v1/gonum/floats"
)

// descent takes proximal subgradient steps on the weights, each with its own AdaGrad step size.
//
// A step touches only the rows of the features that its samples have, so sparse features stay cheap. For that the
// samples that have a feature share its regulariser, and the running average of a row is brought up to date when the
// row changes.
type descent struct {
	*state
	settings *Settings
	rows     []row
	// used lists the rows of each sample.
	used     [][]int32
	gradient []float64
	// hits counts the samples of this step that have each row, and touched lists those rows.
	hits, touched []int32
}

// row is the weights of one feature.
type row struct {
	start, width int
	// rate is the size of a first step, and samples the number that have the feature.
	rate, samples float64
}

// newDescent sets each rate so that a first step on all the features of a node or term changes its cost by about the
// same amount, whatever their number and size.
func newDescent(s *state, settings *Settings, l layout, examples []*example) *descent {
	count := l[blocks].firstRow
	d := &descent{
		state: s, settings: settings, rows: make([]row, count), used: make([][]int32, len(examples)),
		gradient: make([]float64, len(s.Weights)), hits: make([]int32, count),
	}
	squares, uses, last := make([]float64, count), make([]float64, count), make([]int, count)
	var vectors, entries [blocks]float64
	var views, fixedViews float64 // the ends from which pairs have features: all pairs, and the fixed ones
	for k, x := range examples {
		for _, pair := range x.sample.Pairs {
			views += pair.views()
			fixedViews += lo.Ternary(pair.Optional, 0, pair.views())
		}
		for b, features := range x.vectors {
			vectors[b] += float64(min(len(features.Value), 1))
			for feature, value := range features.All {
				r := l[b].firstRow + feature
				squares[r], uses[r], entries[b] = squares[r]+value*value, uses[r]+1, entries[b]+1
				if last[r] != k+1 {
					last[r], d.used[k] = k+1, append(d.used[k], int32(r))
					d.rows[r].samples++
				}
			}
		}
	}
	vectors[pairBlock] = views // A mutual vector is part of the others.
	for b, block := range l[:blocks] {
		rate := 0.5
		if b == pairBlock {
			// The more fixed pairs meet at a node, the more one step moves it.
			rate /= math.Sqrt(1 + 2*fixedViews/max(vectors[nodeBlock], 1))
		}
		for feature := range block.rows {
			r := block.firstRow + feature
			d.rows[r].start, d.rows[r].width = block.start+feature*block.width, block.width
			if squares[r] > 0 {
				d.rows[r].rate = rate / math.Sqrt(squares[r]/uses[r]*entries[b]/vectors[b])
			}
		}
	}
	return d
}

// add includes the subgradient of example k in the next step.
func (d *descent) add(k int, x *example) {
	for _, m := range x.subgradient {
		x.differentiate(m, d.gradient)
	}
	for _, r := range d.used[k] {
		d.hits[r]++
		if d.hits[r] == 1 {
			d.touched = append(d.touched, r)
		}
	}
}

func (d *descent) step() {
	const negligible = 1e-9 // what rounding leaves when terms cancel
	lasso := d.settings.Regulariser == L1
	for _, r := range d.touched {
		row := d.rows[r]
		d.accumulate(int(r))
		strength := d.settings.Strength * float64(d.hits[r]) / row.samples
		for k := row.start; k < row.start+row.width; k++ {
			g := d.gradient[k]
			d.gradient[k] = 0
			if math.Abs(g)*row.rate > negligible {
				d.Squares[k] += g * g
			}
			if d.Squares[k] == 0 {
				continue
			}
			size := row.rate / math.Sqrt(d.Squares[k])
			w := d.Weights[k] - size*g
			if lasso {
				d.Weights[k] = math.Copysign(max(math.Abs(w)-size*strength, 0), w)
			} else {
				d.Weights[k] = w / (1 + size*strength)
			}
		}
		d.hits[r] = 0
	}
	d.touched = d.touched[:0]
	d.Step++
}

// accumulate adds a row to Sum for each step since it was last added.
func (d *descent) accumulate(r int) {
	row, steps := d.rows[r], float64(d.Step-d.Summed[r])
	floats.AddScaled(d.Sum[row.start:][:row.width], steps, d.Weights[row.start:][:row.width])
	d.Summed[r] = d.Step
}

// endEpoch records the objective, and folds the epoch's mean weights into the average, in which epoch t counts about t³.
func (d *descent) endEpoch() {
	for r := range d.rows {
		d.accumulate(r)
	}
	share := 4 / float64(len(d.History)+4)
	for k, sum := range d.Sum {
		mean := (sum + d.Weights[k]) / float64(d.Step+1)
		d.Average[k] += share * (mean - d.Average[k])
	}
	clear(d.Sum)
	clear(d.Summed)
	d.History, d.Step, d.Loss = append(d.History, d.Loss+d.settings.penalty(d.Weights)), 0, 0
}

// sparsify clears the averages that lie within one step of zero. Subgradient noise keeps them from reaching it.
func (d *descent) sparsify(average []float64) {
	for _, row := range d.rows {
		for k := row.start; k < row.start+row.width; k++ {
			if math.Abs(average[k])*math.Sqrt(d.Squares[k]) <= row.rate*d.settings.Strength {
				average[k] = 0
			}
		}
	}
}
