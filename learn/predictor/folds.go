package predictor

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/samber/lo"

	"mrfopt/learn/data"
	"mrfopt/learn/features"
)

// fold is one round of cross-validation.
type fold struct{ train, test []*data.Frame }

// deal puts the frames into count folds, in each of which a different part is held out. The frames of a sequence are
// near-copies of each other, so a sequence is held out whole, whatever splits its frames are in. Sequences with the
// same most common label are spread evenly over the folds. If there are too few, each is first cut into consecutive
// stretches, but only if there is just one or if each is a whole file.
func deal(frames []*data.Frame, count int, seed uint64) ([]fold, error) {
	if count < 2 || count > len(frames) {
		return nil, fmt.Errorf("%d frames cannot make %d folds; it takes at least 2 folds, and a frame for each", len(frames), count)
	}
	units := sequences(frames)
	if len(units) < count {
		if len(units) > 1 && len(frames[0].Key) > 1 {
			return nil, fmt.Errorf("%d sequences cannot make %d folds, since each is held out whole", len(units), count)
		}
		units = stretches(units, count, seed)
	}
	random := rand.New(rand.NewPCG(seed, 0))
	random.Shuffle(len(units), func(i, j int) { units[i], units[j] = units[j], units[i] })
	heldOutIn := map[*data.Frame]int{}
	for dealt, unit := range slices.Concat(lo.PartitionBy(units, mostCommonLabel)...) {
		for _, f := range unit {
			heldOutIn[f] = dealt % count
		}
	}
	return lo.Times(count, func(k int) (part fold) {
		part.test, part.train = lo.FilterReject(frames, func(f *data.Frame, _ int) bool { return heldOutIn[f] == k })
		return part
	}), nil
}

// sequences groups the frames by sequence. A frame that is in none, as in SVM-HMM and JSON, stands alone.
func sequences(frames []*data.Frame) [][]*data.Frame {
	return lo.PartitionBy(frames, func(f *data.Frame) any { return lo.Ternary[any](f.Sequence == "", f, f.Sequence) })
}

// stretches cuts each sequence into count runs of about equal length, or into single frames if it is shorter. The seed
// moves the cuts, so that repeats hold out different parts; the last run then wraps around to the start.
func stretches(whole [][]*data.Frame, count int, seed uint64) (all [][]*data.Frame) {
	for _, frames := range whole {
		slices.SortStableFunc(frames, func(f, g *data.Frame) int { return cmp.Compare(f.Time, g.Time) })
		parts := min(count, len(frames))
		_, phase := math.Modf(float64(seed%(1<<32)) * math.Phi)
		shift := int(phase * float64(len(frames)/parts))
		frames = slices.Concat(frames[shift:], frames[:shift])
		for k := range parts {
			all = append(all, frames[k*len(frames)/parts:(k+1)*len(frames)/parts])
		}
	}
	return all
}

func mostCommonLabel(frames []*data.Frame) string {
	return features.SceneOf(&data.Frame{Nodes: lo.FlatMap(frames, func(f *data.Frame, _ int) []data.Node { return f.Nodes })})
}
