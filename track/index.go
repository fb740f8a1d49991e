package track

import "slices"

// leafSize is the most points that the index scans instead of splitting them.
const leafSize = 8

// point is a place, whose last coordinate is 0 in a plane.
type point [3]float64

func (p *point) squaredDistance(q *point) float64 {
	x, y, z := p[0]-q[0], p[1]-q[1], p[2]-q[2]
	return x*x + y*y + z*z
}

// site is a detection in the index.
type site struct {
	point
	row int32
	// axis is the one along which the site splits its part of the tree.
	axis int32
}

// index is a k-d tree of one frame, laid out in place: the middle site splits the rest. Unlike gonum's, it searches
// without allocating, and the search is the larger part of tracking.
type index []site

// build orders the sites. Each split is along the axis of the widest spread.
func (x index) build() {
	if len(x) <= leafSize {
		return
	}
	axis, widest := 0, 0.0
	for a := range len(point{}) {
		low, high := x[0].point[a], x[0].point[a]
		for k := 0; k < len(x); k += 1 + len(x)/leafSize {
			low, high = min(low, x[k].point[a]), max(high, x[k].point[a])
		}
		if high-low > widest {
			axis, widest = a, high-low
		}
	}
	middle := len(x) / 2
	x.selectRank(middle, axis)
	x[middle].axis = int32(axis)
	x[:middle].build()
	x[middle+1:].build()
}

// selectRank moves the site of a rank to its place, with none greater before it and none less after it (Hoare's FIND).
func (x index) selectRank(rank, axis int) {
	for low, high := 0, len(x)-1; low < high; {
		pivot, i, j := x[rank].point[axis], low, high
		for i <= j {
			for x[i].point[axis] < pivot {
				i++
			}
			for pivot < x[j].point[axis] {
				j--
			}
			if i <= j {
				x[i], x[j] = x[j], x[i]
				i, j = i+1, j-1
			}
		}
		if j < rank {
			low = i
		}
		if rank < i {
			high = j
		}
	}
}

// neighbour is a detection at a squared distance.
type neighbour struct {
	row      int32
	distance float64
}

// nearest returns the sites nearest to p in order, as many as found has room for, among those within a squared distance.
func (x index) nearest(p *point, within float64, found []neighbour) []neighbour {
	found = found[:cap(found)]
	for k := range found {
		found[k] = neighbour{none, within}
	}
	x.search(p, found)
	return slices.DeleteFunc(found, func(n neighbour) bool { return n.row == none })
}

func (x index) search(p *point, found []neighbour) {
	for len(x) > leafSize {
		middle := len(x) / 2
		split := &x[middle]
		near, far, beyond := x[:middle], x[middle+1:], p[split.axis]-split.point[split.axis]
		if beyond > 0 {
			near, far = far, near
		}
		near.search(p, found)
		if beyond*beyond >= found[len(found)-1].distance {
			return
		}
		x[middle:middle+1].search(p, found)
		x = far
	}
	for k := range x {
		distance, at := p.squaredDistance(&x[k].point), len(found)-1
		if distance >= found[at].distance {
			continue
		}
		for ; at > 0 && found[at-1].distance > distance; at-- {
			found[at] = found[at-1]
		}
		found[at] = neighbour{x[k].row, distance}
	}
}
