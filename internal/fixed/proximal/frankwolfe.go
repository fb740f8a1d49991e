package proximal

import (
	"math"
	"slices"
)

// block is a slave with its centre and its mixture.
type block struct {
	Slave
	// first[v] is where the slave's node v starts in centre and mixture.
	first []int32
	// centre includes the slave's share of the node costs. mixture is y_s: the atoms' weights, summed for each label.
	centre, mixture []float64
	atoms           []atom
}

// atom is a labelling of a slave, the cost of the slave's terms there, and its weight in the mixture.
type atom struct {
	labels       []uint16
	cost, weight float64
}

func (s *solver) initialise(b *block) {
	b.first = make([]int32, 1, len(b.Nodes)+1)
	for _, i := range b.Nodes {
		for _, cost := range s.unary[i] {
			b.centre = append(b.centre, cost*s.share[i])
		}
		b.first = append(b.first, int32(len(b.centre)))
	}
	b.mixture = make([]float64, len(b.centre))
}

// startMixture puts all weight on the slave's best labelling at the centre.
func (s *solver) startMixture(b *block) {
	s.addBestAtom(b, b.centre)
	b.atoms[0].weight = 1
	for v, a := range b.atoms[0].labels {
		s.addMass(b, v, a, 1)
	}
}

// addMass adds weight to a label of the slave's node v, in y_s and in ν.
func (s *solver) addMass(b *block, v int, label uint16, weight float64) {
	i := b.Nodes[v]
	b.mixture[int(b.first[v])+int(label)] += weight
	s.mean[s.first[i]+int(label)] += weight * s.share[i]
}

// prices writes λ_s to out.
func (s *solver) prices(b *block, out []float64) {
	for v, i := range b.Nodes {
		start := int(b.first[v])
		for a, mean := range s.mean[s.first[i]:s.first[i+1]] {
			out[start+a] = b.centre[start+a] + s.step*(b.mixture[start+a]-mean)
		}
	}
}

// priceOf returns the sum of the prices of a labelling.
func (b *block) priceOf(labels []uint16, price []float64) (sum float64) {
	for v, a := range labels {
		sum += price[int(b.first[v])+int(a)]
	}
	return sum
}

// addBestAtom adds the slave's best labelling under the prices to its atoms, with no weight, if it is new.
func (s *solver) addBestAtom(b *block, price []float64) {
	least, labels := s.minimise(b, price, s.scratch), s.labels[:len(b.Nodes)]
	same := func(x uint16, y int) bool { return int(x) == y }
	if slices.ContainsFunc(b.atoms, func(known atom) bool { return slices.EqualFunc(known.labels, labels, same) }) {
		return
	}
	fresh := atom{labels: make([]uint16, len(labels))}
	for v, a := range labels {
		fresh.labels[v] = uint16(a)
	}
	fresh.cost = least - b.priceOf(fresh.labels, price)
	b.atoms = append(b.atoms, fresh)
}

// visit asks the slave for a labelling, and then takes pairwise Frank-Wolfe steps (Lacoste-Julien and Jaggi, 2015):
// each moves weight from the costliest atom in the mixture to the cheapest of all, by exact line search.
func (s *solver) visit(b *block) {
	const stepsPerVisit = 3 // They cost less than the call of the minimiser.
	const mostAtoms = 40    // More take memory, and fewer must be found again.
	price := s.price[:len(b.centre)]
	s.prices(b, price)
	s.addBestAtom(b, price)
	for range min(stepsPerVisit, len(b.atoms)-1) {
		var cheapest, costliest, lightest *atom
		least, most := math.Inf(1), math.Inf(-1)
		for k := range b.atoms {
			candidate := &b.atoms[k]
			cost := candidate.cost + b.priceOf(candidate.labels, price)
			if cost < least {
				cheapest, least = candidate, cost
			}
			if candidate.weight > 0 && cost > most {
				costliest, most = candidate, cost
			}
			if candidate.weight > 0 && (lightest == nil || candidate.weight < lightest.weight) {
				lightest = candidate
			}
		}
		if !(most > least) {
			break
		}
		if cheapest.weight == 0 && len(b.atoms) > mostAtoms { // the new atom takes the place of the lightest
			s.moveWeight(b, lightest, cheapest, lightest.weight, price)
			break
		}
		s.moveWeight(b, costliest, cheapest, min(costliest.weight, (most-least)/s.curvature(b, costliest, cheapest)), price)
	}
	b.atoms = slices.DeleteFunc(b.atoms, func(a atom) bool { return a.weight <= 0 })
}

// curvature is the rate at which the difference in two atoms' priced costs falls as weight moves between them.
func (s *solver) curvature(b *block, from, to *atom) float64 {
	sum := 0.0
	for v, a := range from.labels {
		if a != to.labels[v] {
			sum += 1 - s.share[b.Nodes[v]]
		}
	}
	return 2 * s.step * sum
}

// moveWeight moves weight between two atoms, and keeps the slave's prices up to date.
func (s *solver) moveWeight(b *block, from, to *atom, weight float64, price []float64) {
	from.weight -= weight
	to.weight += weight
	for v, a := range from.labels {
		other := to.labels[v]
		if a == other {
			continue
		}
		s.addMass(b, v, a, -weight)
		s.addMass(b, v, other, weight)
		change := s.step * weight * (1 - s.share[b.Nodes[v]])
		price[int(b.first[v])+int(a)] -= change
		price[int(b.first[v])+int(other)] += change
	}
}
