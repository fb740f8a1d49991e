package features

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"sync/atomic"

	"github.com/samber/lo"

	"mrfopt/internal/base/parallel"
	"mrfopt/learn"
	"mrfopt/learn/data"
)

// boundEncoder is an encoder with what it needs of one set.
type boundEncoder struct {
	*Encoder
	nodes, listed, cliques binding
	labels, scenes         map[string]int
	// The measures of pairs are taken from each end, or once if they are mutual.
	nodeMeasures, viewMeasures, mutualMeasures []boundMeasure
	// measureWidth is the number of features that all the measures of a pair have, and reach how far they follow tracks.
	measureWidth, reach int
	// located says that nodes have places, and bodies is nil unless they have those or poses. A grid's cells do not count.
	located bool
	bodies  map[*data.Frame][]body
	// constant holds the features of pairs that have no others, for each direction. They share a table.
	constant [2]learn.Vector
}

func (e *Encoder) bind(set *data.Set) (*boundEncoder, error) {
	enc := &boundEncoder{Encoder: e, labels: indexOf(e.Labels), scenes: indexOf(e.SceneLabels), located: set.Columns.Located() && e.Graph != Grid}
	if e.Graph == Grid && len(set.Columns.Position) == 0 {
		return nil, errors.New("graph grid needs the position of each cell")
	}
	if enc.located || set.Columns.Pose+set.Columns.Angle != "" || len(e.NodeMeasures)+len(e.PairMeasures) > 0 {
		enc.bodies = e.bodies(set)
	}
	var errs [5]error
	enc.nodes, errs[0] = bind("node", e.Nodes, &set.Nodes)
	enc.listed, errs[1] = bind("pair", e.Pairs, &set.Pairs)
	enc.cliques, errs[2] = bind("clique", e.Cliques, &set.Cliques)
	enc.nodeMeasures, errs[3] = bindMeasures(e.NodeMeasures, nodeFormulas)
	enc.viewMeasures, errs[4] = bindMeasures(e.PairMeasures, pairFormulas)
	for _, m := range enc.viewMeasures {
		enc.reach = max(enc.reach, m.formula.reach, m.by.reach)
	}
	enc.mutualMeasures, enc.viewMeasures = lo.FilterReject(enc.viewMeasures, func(m boundMeasure, _ int) bool { return m.Mutual })
	enc.measureWidth = totalWidth(e.PairMeasures)
	if len(set.Columns.Categories) > 0 && set.Format == data.Table && !set.Columns.Version1Names {
		enc.nodes.bindOtherCases(&set.Nodes)
	}
	for direction := range enc.constant {
		enc.constant[direction].Add(direction*e.pairWidth(), 1)
	}
	return enc, cmp.Or(errs[:]...)
}

func indexOf(names []string) map[string]int {
	return lo.SliceToMapI(names, func(name string, k int) (string, int) { return data.Fold(name), k })
}

func labelOf(index map[string]int, name string) int {
	return lo.ValueOr(index, data.Fold(name), learn.Ignored)
}

// Sampler returns a function that gives the sample of any frame of the set, and may be called concurrently. A sample is
// valid until its memory is used for another. A label that the encoder lacks is ignored.
func (e *Encoder) Sampler(set *data.Set) (func(*data.Frame, *Memory) (learn.Sample, error), error) {
	enc, err := e.bind(set)
	return func(f *data.Frame, memory *Memory) (learn.Sample, error) {
		memory.rewind()
		return enc.encode(f, memory, new(atomic.Int64))
	}, err
}

// Samples returns the samples of some frames of the set. It uses that many workers, or all cores if there are none.
func (e *Encoder) Samples(ctx context.Context, set *data.Set, frames []*data.Frame, workers int) ([]learn.Sample, error) {
	enc, err := e.bind(set)
	if err != nil {
		return nil, err
	}
	workers = min(cmp.Or(workers, runtime.GOMAXPROCS(0)), len(frames))
	samples, memories, stored := make([]learn.Sample, len(frames)), make([]Memory, workers), new(atomic.Int64)
	return samples, parallel.Try(ctx, workers, len(frames), func(worker, k int) (err error) {
		samples[k], err = enc.encode(frames[k], &memories[worker], stored)
		return err
	})
}
