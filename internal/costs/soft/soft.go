// Package soft has a cheap smooth minimum, for dual ascent that does not stall at corners.
package soft

import "math"

// Far stands for +Inf as the first argument of Min, where two infinities would give NaN. It exceeds any sum of costs.
const Far = 1e300

// Kernel rounds the corner of min(x, y) with a parabola over |x − y| < Width. It is close to −T·log(e^(−x/T) +
// e^(−y/T)) for T = Width/2.8, but needs no exponential and is exact outside the corner. The zero value is plain min.
type Kernel struct {
	// The assembly of package star reads both fields by their offsets.
	Width float64
	curve float64
}

// New returns the kernel of the given width, which is not negative.
func New(width float64) Kernel {
	if width < 1/Far {
		return Kernel{}
	}
	return Kernel{Width: width, curve: 0.25 / width}
}

// Min returns the smooth minimum. x must be finite.
func (k Kernel) Min(x, y float64) float64 {
	overlap := min(math.Abs(x-y)-k.Width, 0)
	return min(x, y) - overlap*k.curve*overlap
}
