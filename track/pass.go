package track

import (
	"cmp"
	"math"
	"slices"

	"github.com/samber/lo"
	"gonum.org/v1/gonum/mat"

	"mrfopt/internal/base/parallel"
)

// pass measures provisional tracks, to propose and price the links of the next ones.
type pass struct {
	motion
	features []Feature
	// maxGap is the most steps that a new link may span, and tracks the number of provisional tracks.
	maxGap, tracks int
	// degrees counts each detection's provisional links in each direction.
	degrees [2][]uint8
	// ages counts the detections of each one's track up to it, in each direction. A track that was there before the video is old.
	ages [2][]int32
	// A track stops in a direction with the chance inside + border × nearness, where nearness is from 0 to 1.
	nearness       [2][]float64
	inside, border [2]float64
	// missRate is the share of links that span a gap.
	missRate float64
	// A fork is a division, or backward a merge. forkCost is that of its rarity, forkScales has the squared scales of its
	// forkShape along one axis, and forks each detection's likeliest pair.
	forkCost   [2]float64
	forkScales [2][2]float64
	forks      [2][]*[2]int32
	// crowding is the logarithm of a frame's detections per unit volume of all coordinates, and placeCrowding of the places.
	crowding, placeCrowding float64
}

// firstLinks joins the detections of successive frames that are each other's nearest, unless that is unusually far.
// It also returns the usual length of such a link, in units.
func (m *movie) firstLinks() (links []Link, move float64) {
	const unusual, shortest = 5, 1e-30 // Products of the squares of shorter moves would vanish.
	predecessor := slices.Repeat([]neighbour{{none, inf}}, len(m.Frame))
	parallel.For(m.workers, len(m.frames)-1, func(_, f int) {
		var room [1]neighbour
		for _, s := range m.frames[f] {
			found := m.frames[f+1].nearest(&s.point, inf, room[:])[0]
			if found.distance < predecessor[found.row].distance && m.ticks[f+1] == m.ticks[f]+1 {
				predecessor[found.row] = neighbour{s.row, found.distance}
			}
		}
	})
	length := func(j int32) float64 { return math.Sqrt(predecessor[j].distance) / m.unit(j) }
	var lengths []float64
	for j := range m.sample {
		if length(j) > 0 && length(j) < inf {
			lengths = append(lengths, length(j))
		}
	}
	links, move = make([]Link, 0, len(m.Frame)), max(cmp.Or(quantile(lengths, 0.5), m.spacing/100, 1), shortest)
	for j := range int32(len(m.Frame)) {
		i := predecessor[j].row
		if length(j) <= unusual*move && math.Abs(m.unit(i)-m.unit(j)) <= unusual*usualResizing*m.unit(j) {
			links = append(links, Link{From: i, To: j})
		}
	}
	return links, move
}

func newPass(m *movie, links []Link, move float64, maxGap int, mayFork [2]bool) *pass {
	p := &pass{motion: motion{movie: m}, maxGap: maxGap}
	p.chains, p.degrees = chainsOf(links, len(m.Frame))
	p.fit(move, maxGap)
	parallel.For(m.workers, 2, func(_, direction int) {
		p.filter(direction)
		p.measureAges(direction)
		p.inside[direction] = p.measureStops(direction)
	})
	p.measureLinks(links, mayFork)
	p.measureCrowding()
	return p
}

func chainsOf(links []Link, rows int) (c chains, degrees [2][]uint8) {
	for direction := range c {
		c[direction], degrees[direction] = slices.Repeat([]int32{none}, rows), make([]uint8, rows)
	}
	for _, l := range links {
		degrees[forward][l.From]++
		degrees[backward][l.To]++
	}
	for _, l := range links {
		if degrees[forward][l.From] == 1 && degrees[backward][l.To] == 1 {
			c[forward][l.From], c[backward][l.To] = l.To, l.From
		}
	}
	return c, degrees
}

func (p *pass) measureAges(direction int) {
	ages, tracks := make([]int32, len(p.Frame)), 0
	for i := range int32(len(ages)) {
		if p.chains[1-direction][i] != none {
			continue
		}
		age := int32(0)
		if p.isLast(1-direction, i) {
			age = int32(len(p.frames))
		}
		for j := i; j != none; j = p.chains[direction][j] {
			age++
			ages[j] = age
		}
		tracks++
	}
	p.ages[direction] = ages
	if direction == forward {
		p.tracks = tracks
	}
}

// measureStops sets the rate at which tracks stop at the border in a direction, and returns that inside the field.
// Both counts start with a made-up stop. A lone detection that has a score is left out, since it is probably clutter.
func (p *pass) measureStops(direction int) float64 {
	const near, madeUpLife = 0.1, 20
	nearness := make([]float64, len(p.Frame))
	inside, border, exposure := 1.0, 1.0, 2.0
	for i := range int32(len(nearness)) {
		if p.isLast(direction, i) {
			continue
		}
		nearness[i] = p.nearnessOf(direction, i)
		exposure += nearness[i]
		switch {
		case p.degrees[direction][i] > 0 || p.Score != nil && p.degrees[1-direction][i] == 0:
		case nearness[i] > near:
			border++
		default:
			inside++
		}
	}
	p.nearness[direction], p.border[direction] = nearness, min(border/exposure, 0.5)
	return min(inside/float64(len(nearness)+madeUpLife), 0.5)
}

// nearnessOf falls like a Gaussian with the distance of a detection's next place from the border.
func (p *pass) nearnessOf(direction int, i int32) float64 {
	const far = 4 // in reaches
	passed, least, radius := p.passage(1), inf, p.spacing/4
	if len(p.Size) > 0 {
		radius = p.Size[0][i] / 2
	}
	for a, e := range p.estimate(direction, i)[:p.spatial] {
		x := p.at(i)[a] + passed[a].acts*e.v
		if p.low[a] < p.high[a] {
			least = min(least, min(x-p.low[a], p.high[a]-x)/(radius+2*p.unit(i)*math.Sqrt(passed[a].xx+e.xx+e.vv)))
		}
	}
	if least > far {
		return 0
	}
	return math.Exp(-square(max(least, 0)) / 2)
}

// measureLinks sets the rates of gaps and forks, and the shape of forks.
func (p *pass) measureLinks(links []Link, mayFork [2]bool) {
	const madeUp = 5
	rows := float64(len(p.Frame))
	gaps := float64(lo.CountBy(links, func(l Link) bool { return p.gap(l.From, l.To) > 1 }))
	// A track that stops inside the field may have been missed, or have forked, so each rate gets a share of those.
	p.missRate = min(gaps/rows+min(p.inside[forward], p.inside[backward])/2, 0.5)
	move := p.processes[0].squaredMove(1)
	for direction := range mayFork {
		var shape [2][]float64
		forked := lo.Filter(links, func(l Link, _ int) bool { return p.degrees[direction][l.near(direction)] > 1 })
		for i, two := range lo.GroupBy(forked, func(l Link) int32 { return l.near(direction) }) {
			for k, distance := range p.forkShape(i, [2]int32{two[0].near(1 - direction), two[1].near(1 - direction)}) {
				shape[k] = append(shape[k], distance/float64(p.spatial))
			}
		}
		if mayFork[direction] {
			p.inside[1-direction] /= 2
			p.forkCost[direction] = -math.Log(float64(len(shape[0]))/rows + p.inside[1-direction])
		}
		// Until forks are seen, their middle makes two usual moves, and their ends lie half as far apart as neighbours do.
		for k, usual := range [2]float64{4 * move, square(p.spacing/2) + 4*move} {
			slices.Sort(shape[k]) // The order of a map must not reach the rounding.
			p.forkScales[direction][k] = robustMean(append(shape[k], slices.Repeat([]float64{usual}, madeUp)...))
		}
	}
}

// measureCrowding takes the field as a box with the covariance of the detections. That is made wider by some moves, so
// that a small table has a field too.
func (p *pass) measureCrowding() {
	const padding, ridge = 20, 1 + 1e-9
	extent := mat.NewSymDense(p.axes, nil)
	for a, own := range p.processes[:p.axes] {
		for b := range a {
			extent.SetSym(a, b, 12*p.spread.At(a, b))
		}
		extent.SetSym(a, a, ridge*12*p.spread.At(a, a)+padding*padding*own.squaredMove(1))
	}
	volume, _ := mat.LogDet(extent)
	area, _ := mat.LogDet(extent.SliceSym(0, p.spatial))
	crowd := math.Log(float64(len(p.Frame)) / float64(len(p.frames)))
	p.crowding, p.placeCrowding = crowd-volume/2, crowd-area/2
}

// forkShape returns the squared distances, in units, from a detection to the middle of two others, and between those.
func (m *movie) forkShape(i int32, pair [2]int32) [2]float64 {
	own, left, right, middle := m.place(i), m.place(pair[0]), m.place(pair[1]), point{}
	for a := range middle {
		middle[a] = (left[a] + right[a]) / 2
	}
	return [2]float64{own.squaredDistance(&middle) / square(m.unit(i)), left.squaredDistance(&right) / square(m.unit(i))}
}

// candidates returns the provisional links, and those to the detections that are nearest to where a track is expected.
// Every detection looks one frame ahead. A loose end looks further and in its own direction, for a time that is in
// proportion to the length of its track, so the work is linear in the detections.
func (p *pass) candidates(provisional []Link) []Link {
	const neighbours, gate, patience = 3, 10, 4 // the gate is in standard deviations
	found := make([][]Link, p.workers)
	parallel.For(p.workers, len(p.frames), func(worker, f int) {
		links, room := found[worker], make([]neighbour, neighbours)
		for _, s := range p.frames[f] {
			for direction, sign := range [2]int{1, -1} {
				next, reach := p.chains[direction][s.row], 1-direction
				loose := next == none || sign*p.gap(s.row, next) > 1
				if loose {
					reach = min(p.maxGap, patience*int(p.ages[direction][s.row]))
				}
				for g := f + sign; g >= 0 && g < len(p.frames) && sign*(p.ticks[g]-p.ticks[f]) <= reach; g += sign {
					place, variance := p.predict(direction, s.row, g)
					within, count := gate*gate*variance, neighbours
					if g != f+sign {
						within, count = within/4, neighbours-1 // A gap costs more, and leaves less for the move.
					} else if loose {
						within += square(2 * p.spacing * p.unit(s.row))
					}
					for _, n := range p.frames[g].nearest(&place, within, room[:count:count]) {
						ends := [2]int32{s.row, n.row}
						links = append(links, Link{From: ends[direction], To: ends[1-direction]})
					}
				}
			}
		}
		found[worker] = links
	})
	return distinct(len(p.Frame), slices.Insert(found, 0, provisional)...)
}

// distinct returns the links of some lists in order, each once. It sorts them by counting.
func distinct(rows int, lists ...[]Link) []Link {
	first := make([]int, rows+1)
	for _, list := range lists {
		for _, l := range list {
			first[l.From]++
		}
	}
	for i := range rows {
		first[i+1] += first[i]
	}
	links := make([]Link, first[rows])
	for _, list := range lists {
		for _, l := range list {
			first[l.From]--
			links[first[l.From]] = l
		}
	}
	for i := range rows {
		slices.SortFunc(links[first[i]:first[i+1]], byEnds)
	}
	return slices.CompactFunc(links, func(x, y Link) bool { return x.From == y.From && x.To == y.To })
}
