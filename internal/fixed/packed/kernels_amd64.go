package packed

import (
	"golang.org/x/sys/cpu"

	"mrfopt/internal/fixed/distance"
)

func fastestKernels() kernels {
	if cpu.X86.HasAVX2 {
		return avx2{}
	}
	return portable{}
}

// avx2 is the kernels in kernels_amd64.s.
type avx2 struct{}

func (avx2) share(f *frame, from, to int, ahead side) int64  { return shareAVX2(f, from, to, ahead) }
func (avx2) band(f *frame)                                   { bandAVX2(f) }
func (avx2) extend(f *frame)                                 { extendAVX2(f) }
func (avx2) dense(f *frame)                                  { denseAVX2(f) }
func (avx2) send(f *frame, rows []int32) int64               { return sendAVX2(f, rows) }
func (avx2) choose(f *frame, from, to int, first, last side) { chooseAVX2(f, from, to, first, last) }
func (avx2) extrapolate(messages, previous []int32, strength float32) {
	extrapolateAVX2(messages, previous, strength)
}

func (avx2) widestQuadraticBand() int { return distance.QuadraticWork * lanes }

func shareAVX2(f *frame, from, to int, ahead side) int64
func bandAVX2(f *frame)
func extendAVX2(f *frame)
func denseAVX2(f *frame)
func sendAVX2(f *frame, rows []int32) int64
func chooseAVX2(f *frame, from, to int, first, last side)
func extrapolateAVX2(messages, previous []int32, strength float32)
