package arrayform

import (
	"fmt"
	"slices"

	"mrfopt/internal/exchange/ndarray"
)

// This file catches a unary whose axes mean something other than (problems, nodes, labels).

// checkLabelAxis blames unary, not the array that disagrees with it, if its labels are along another axis than the last.
func (s *Set) checkLabelAxis() error {
	unary := s.shape("unary")
	for _, name := range []string{"table", "tables", "pairwise", "labels"} {
		shape := s.shape(name)
		if len(shape) == 0 {
			continue
		}
		labels := shape[len(shape)-1]
		square := name == "labels" || len(shape) > 1 && shape[len(shape)-2] == labels
		if !square || labels == s.labels {
			return nil
		}
		axis := slices.Index(unary, labels)
		if s.batched && unary[1] == labels {
			axis = 1
		}
		// A pairwise of (c, c, n, n) has the wrong axes itself.
		if axis >= 0 && (len(shape) < 4 || labels < s.labels) {
			return fmt.Errorf("unary: the shape is %s, but its last axis must be the labels, and %s has %d; write numpy.moveaxis(unary, %d, -1)",
				ndarray.ShapeText(unary), name, labels, axis)
		}
	}
	return nil
}

// checkNotImage refuses a unary of three axes that may be one image of (height, width, labels), and not a batch.
func (s *Set) checkNotImage() error {
	if !s.batched || !s.mayBeImage() {
		return nil
	}
	image, batch := "add grid=4 or grid=8", fmt.Sprintf("add id=numpy.arange(%d)", s.count)
	if s.has("pairs") {
		image = fmt.Sprintf("put grid=4 or grid=8 in place of pairs, or write unary.reshape(-1, %d)", s.labels)
		batch = fmt.Sprintf("number the nodes in pairs from 0 to %d", s.nodes-1)
	}
	return fmt.Errorf("unary: the shape %s may be one image of %d by %d pixels, or a batch of %[2]d problems of %[3]d nodes. "+
		"For an image, %s; for a batch, %s", ndarray.ShapeText(s.shape("unary")), s.count, s.nodes, image, batch)
}

func (s *Set) mayBeImage() bool {
	if len(s.shape("pairs")) == 2 {
		// Numbers past a problem's nodes that would fit the pixels. One past the last node is a count from 1.
		pairs := s.arrays["pairs"]
		last := slices.Max(append(pairs.Floats(), 0))
		return last > float64(s.nodes) && last < float64(s.count*s.nodes)
	}
	if len(s.shape("table")) != 2 || s.has("pairs") || s.has("ports") {
		return false
	}
	// Any of these with an axis shows the number of problems or of nodes.
	for _, name := range []string{"id", "weights", "fixed", "required", "max_degree"} {
		if len(s.shape(name)) > 0 {
			return false
		}
	}
	if len(s.shape("positions")) == 2 || len(s.shape("boxes")) == 2 {
		return false
	}
	fixed, given := s.arrays["fixed"]
	return given && fixed.At() != 0 || !s.has("max_degree")
}
