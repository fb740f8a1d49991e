package track

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// tails is the degrees of freedom of Student's t, which all moves follow.
const tails = 4

// usualResizing is the share by which the size of a box is first taken to change in a step.
const usualResizing = 0.05

// process is the motion along one axis: a velocity that decays toward zero (an Ornstein-Uhlenbeck process), a random walk,
// and the detector's noise. All but memory are variances.
type process struct {
	noise, walk, speed float64
	// memory is the number of steps in which a velocity decays by a factor of e.
	memory float64
}

// passage is what some steps do to a position and a velocity: the share of the velocity that is kept, the time for which
// it acts, and the covariance that is added.
type passage struct{ kept, acts, xx, xv, vv float64 }

func (p process) over(steps float64) passage {
	kept := math.Exp(-steps / p.memory)
	acts := p.memory * (1 - kept)
	return passage{
		kept: kept, acts: acts, xv: p.speed * acts * (1 - kept), vv: p.speed * (1 - kept*kept),
		xx: p.speed*p.memory*(2*steps-acts*(3-kept)) + p.walk*steps,
	}
}

// squaredMove returns the mean squared move over some steps.
func (p process) squaredMove(steps float64) float64 {
	passed := p.over(steps)
	return 2*p.noise + passed.xx + p.speed*passed.acts*passed.acts
}

// surprise returns the share of a squared move that a known velocity would not predict.
func (p process) surprise() float64 { return (2*p.noise + p.over(1).xx) / p.squaredMove(1) }

// estimate is the mean and covariance of a position and a velocity along one axis. The covariance is in units.
type estimate struct{ x, v, xx, xv, vv float64 }

// after is the prediction of the Kalman filter.
func (e estimate) after(p *passage) estimate {
	xv := e.xv + p.acts*e.vv
	return estimate{e.x + p.acts*e.v, p.kept * e.v, e.xx + p.acts*(e.xv+xv) + p.xx, p.kept*xv + p.xv, p.kept*p.kept*e.vv + p.vv}
}

// seeing is its update.
func (e estimate) seeing(x, noise float64) estimate {
	precision := 1 / (e.xx + noise)
	gainX, gainV, miss := e.xx*precision, e.xv*precision, x-e.x
	return estimate{e.x + gainX*miss, e.v + gainV*miss, gainX * noise, gainV * noise, e.vv - gainV*e.xv}
}

// swapped exchanges the position and the velocity.
func (e estimate) swapped() estimate { return estimate{e.v, e.x, e.vv, e.xv, e.xx} }

// The directions of time.
const (
	forward = iota
	backward
)

// chains links each detection to the next of its track in both directions, or to none. A track ends where it divides or merges.
type chains [2][]int32

// motion is what provisional tracks tell about how objects move.
type motion struct {
	*movie
	chains    chains
	processes [maxAxes]process
	// passages has those of each axis over the shorter gaps.
	passages [][maxAxes]passage
	// estimates has, for each direction, detection and axis, the result of filtering its track up to it in that direction.
	estimates [2][]estimate
}

// moves is a sample of the squared first and second differences of one coordinate along tracks, over some steps.
type moves struct {
	steps  float64
	second bool
	// square is their robust mean.
	square, count float64
}

// expected returns what a process predicts for their mean.
func (s moves) expected(p process) float64 {
	if s.second {
		return 4*p.squaredMove(s.steps) - p.squaredMove(2*s.steps)
	}
	return p.squaredMove(s.steps)
}

// unitOf returns the unit of an axis at a detection.
func (m *movie) unitOf(i int32, axis int) float64 {
	if axis < m.spatial {
		return m.unit(i)
	}
	return 1
}

// sampleMoves measures each axis over 1, 2, 4 and more steps.
func (m *motion) sampleMoves() [][]moves {
	const levels = 7
	var squares [maxAxes][2 * levels][]float64
	for i := range m.sample {
		j, half := i, int32(none)
		for level := range levels {
			for j != none && m.gap(i, j) < 1<<level {
				j = m.chains[forward][j]
			}
			if j == none || m.gap(i, j) > 1<<level {
				half = none
				continue
			}
			for a := range m.axes {
				from, to, unit := m.at(i)[a], m.at(j)[a], (m.unitOf(i, a)+m.unitOf(j, a))/2
				squares[a][2*level] = append(squares[a][2*level], square((to-from)/unit))
				if half != none {
					squares[a][2*level-1] = append(squares[a][2*level-1], square((to-2*m.at(half)[a]+from)/unit))
				}
			}
			half = j
		}
	}
	samples := make([][]moves, m.axes)
	for a := range samples {
		for k, own := range squares[a] {
			if len(own) > 0 {
				samples[a] = append(samples[a], moves{float64(int(1) << (k / 2)), k%2 == 1, robustMean(own), float64(len(own))})
			}
		}
	}
	return samples
}

func square(x float64) float64 { return x * x }

// robustMean returns the squared scale of Student's t, given squares, by a few steps of expectation maximisation. It keeps
// a share of the plain mean, so that a majority of objects that stand still does not hide those that move.
func robustMean(squares []float64) float64 {
	const steps, leastShare = 5, 0.125
	mean := floats.Sum(squares) / float64(len(squares))
	floor := mean * leastShare
	for k := 0; k < steps && mean > 0; k++ {
		sum := 0.0
		for _, x := range squares {
			sum += x / (tails*mean + x)
		}
		mean *= (tails + 1) * sum / float64(len(squares))
	}
	return max(mean, floor)
}

// fitProcess returns the process that best explains the moves, by the likelihood of their squares. For each memory that it
// tries, those are linear in the three variances, which multiplicative updates keep positive (Févotte et al. 2009).
func fitProcess(samples []moves) (best process) {
	const longestMemory, steps = 256, 30
	least, basis := inf, make([][3]float64, len(samples))
	for memory := 1.0; memory <= longestMemory; memory *= 2 {
		for k, s := range samples {
			basis[k] = [3]float64{s.expected(process{1, 0, 0, memory}), s.expected(process{0, 1, 0, memory}), s.expected(process{0, 0, 1, memory})}
		}
		start := samples[0].square / 4
		variances, misfit := [3]float64{start, start, start}, 0.0
		for step := range steps {
			var above, below [3]float64
			for k, s := range samples {
				expected := basis[k][0]*variances[0] + basis[k][1]*variances[1] + basis[k][2]*variances[2]
				weight := s.count / math.Sqrt(s.steps) / expected
				for c, b := range basis[k] {
					above[c], below[c] = above[c]+weight*b*s.square/expected, below[c]+weight*b
				}
				if step == steps-1 {
					misfit += weight * (s.square + expected*math.Log(expected))
				}
			}
			for c := range variances {
				variances[c] *= above[c] / below[c]
			}
		}
		if misfit < least {
			least, best = misfit, process{variances[0], variances[1], variances[2], memory}
		}
	}
	return best
}

// fit sets the processes. A few made-up moves of the usual size join the sample of each axis, and decide where it is small.
func (m *motion) fit(usual float64, maxGap int) {
	const madeUp = 5
	for a, samples := range m.sampleMoves() {
		prior := usual
		if a >= m.spatial {
			prior = usualResizing
		}
		samples = slices.Insert(samples, 0, moves{steps: 1, square: square(prior), count: madeUp})
		m.processes[a] = fitProcess(samples)
	}
	m.passages = make([][maxAxes]passage, min(maxGap, usualMaxGap)+1)
	for gap := range m.passages {
		m.passages[gap] = *m.newPassage(gap)
	}
}

// passage returns those of each axis over a gap.
func (m *motion) passage(gap int) *[maxAxes]passage {
	if gap < len(m.passages) {
		return &m.passages[gap]
	}
	return m.newPassage(gap)
}

func (m *motion) newPassage(gap int) *[maxAxes]passage {
	var own [maxAxes]passage
	for a, p := range m.processes[:m.axes] {
		own[a] = p.over(float64(gap))
	}
	return &own
}

func (m *motion) estimate(direction int, i int32) []estimate {
	return m.estimates[direction][int(i)*m.axes:][:m.axes]
}

// filter runs the Kalman filter along all tracks in one direction. The process is the same backward, with the velocity negated.
func (m *motion) filter(direction int) {
	m.estimates[direction] = make([]estimate, len(m.coordinates))
	for f := range m.frames {
		if direction == backward {
			f = len(m.frames) - 1 - f
		}
		for _, s := range m.frames[f] {
			own, before := m.estimate(direction, s.row), m.chains[1-direction][s.row]
			if before == none {
				for a := range own {
					own[a] = estimate{x: m.at(s.row)[a], xx: m.processes[a].noise, vv: m.processes[a].speed}
				}
				continue
			}
			passed := m.passage(max(m.gap(before, s.row), m.gap(s.row, before)))
			for a, e := range m.estimate(direction, before) {
				own[a] = e.after(&passed[a]).seeing(m.at(s.row)[a], m.processes[a].noise)
			}
		}
	}
}

// predict returns where the track that leads to a detection in a direction is expected in frame f, and the largest variance of that.
func (m *motion) predict(direction int, i int32, f int) (place point, variance float64) {
	gap := m.ticks[f] - m.ticks[m.frameOf[i]]
	passed := m.passage(max(gap, -gap))
	for a, e := range m.estimate(direction, i)[:m.spatial] {
		e = e.after(&passed[a])
		place[a], variance = e.x, max(variance, e.xx+m.processes[a].noise)
	}
	return place, variance * square(m.unit(i))
}

// compare sets the past of one detection against the future of a later one, along an axis. It returns the squared miss
// of the position, given both velocities, over its variance; and that variance.
func (m *motion) compare(i, j int32, axis int, passed *passage) (miss, variance float64) {
	past, future := m.estimate(forward, i)[axis].after(passed), m.estimate(backward, j)[axis]
	future.v, future.xv = -future.v, -future.xv
	// Without its prior, the future is a measurement of the velocity, and one of the position given the velocity.
	if informed := 1 - future.vv/m.processes[axis].speed; informed > 1e-6 {
		past = past.swapped().seeing(future.v/informed, future.vv/informed).swapped()
	}
	slope, unit := future.xv/future.vv, (m.unitOf(i, axis)+m.unitOf(j, axis))/2
	variance = future.xx - slope*future.xv + past.xx + slope*(slope*past.vv-2*past.xv)
	return square((future.x+slope*(past.v-future.v)-past.x)/unit) / variance, variance
}

// studentCost returns minus the log density of Student's t in some dimensions, at a squared distance, for a unit scale.
// Its constant is the Gaussian's, which is exact in two dimensions.
func studentCost(distance float64, dimensions int) float64 {
	return (tails+float64(dimensions))/2*math.Log(1+distance/tails) + float64(dimensions)/2*math.Log(2*math.Pi)
}
