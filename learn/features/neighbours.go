package features

import (
	"cmp"
	"math"
	"slices"

	"github.com/samber/lo"
)

// neighbour is one of the people nearest to someone.
type neighbour struct {
	*body
	// now is their distance, and lasting its mean over longSpan, which is NaN without tracks.
	now, lasting float64
}

// nearest returns the few nearest people in order, or none in a frame that is too large to search.
func (b *body) nearest() []neighbour {
	b.findNeighbours.Do(func() {
		const few = 8
		if len(b.crowd) > maxCrowd {
			return
		}
		nearest := make([]neighbour, 0, few+1)
		for k := range b.crowd {
			other := neighbour{body: &b.crowd[k], now: b.distance(&b.crowd[k])}
			if other.body != b && (len(nearest) < few || other.now < nearest[few-1].now) {
				at, _ := slices.BinarySearchFunc(nearest, other, func(m, n neighbour) int { return cmp.Compare(m.now, n.now) })
				nearest = slices.Insert(nearest, at, other)[:min(len(nearest)+1, few)]
			}
		}
		for k := range nearest {
			var distance mean
			for my, their := range b.meetings(nearest[k].body, longSpan) {
				distance.add(my.distance(their))
			}
			nearest[k].lasting = distance.value()
		}
		b.neighbours = nearest
	})
	return b.neighbours
}

// rank counts the people who are nearer than the other.
func (s *subject) rank() float64 {
	nearest, distance := s.nearest(), s.distance(s.other)
	if len(nearest) == 0 {
		return math.NaN()
	}
	return float64(lo.CountBy(nearest, func(third neighbour) bool { return third.now < distance }))
}

// detour is the distance, divided by the longer leg of the best way through a third person. It is above 1 if someone
// stands between the two.
func (s *subject) detour() float64 {
	if len(s.nearest()) == 0 {
		return math.NaN()
	}
	leg := math.Inf(1)
	for _, third := range s.nearest() {
		if third.body != s.other && third.now < leg {
			leg = min(leg, max(third.now, s.other.distance(third.body)))
		}
	}
	return s.distance(s.other) / leg
}

// linkage is the lasting distance or, if that is less, the longer leg of the best way through a neighbour of both.
// The two ends of a wide group are far apart, but keep near someone in its middle.
func (s *subject) linkage() float64 {
	least, theirs := s.lasting.mean, s.other.nearest()
	for _, my := range s.nearest() {
		for k := 0; k < len(theirs) && my.lasting < least; k++ {
			if theirs[k].body == my.body && theirs[k].lasting < least {
				least = max(my.lasting, theirs[k].lasting)
			}
		}
	}
	return least
}

// elbowRoom is the sum of the two people's distances to whoever is nearest to each.
func (s *subject) elbowRoom() float64 {
	if len(s.nearest()) == 0 {
		return math.NaN()
	}
	return s.nearest()[0].now + s.other.nearest()[0].now
}
