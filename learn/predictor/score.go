package predictor

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/samber/lo"

	"mrfopt/learn/data"
	"mrfopt/learn/features"
	"mrfopt/learn/metrics"
)

// maxUnknownLabels limits the true labels that a model lacks. More mean that the wrong column was read.
const maxUnknownLabels = 1000

// Report is the score sheet of some answers. A part is nil where the truth or the model lacks it.
type Report struct {
	Frames int `json:"frames"`
	// Labels scores the nodes whose label is known. A label that the model lacks is always missed.
	*metrics.Labels
	// FrameAccuracy is the share of frames with known labels in which all of those are right.
	FrameAccuracy float64         `json:"frame_accuracy"`
	Scene         *metrics.Labels `json:"scene,omitempty"`
	Edges         *metrics.Scores `json:"edges,omitempty"`
	Groups        *metrics.Scores `json:"groups,omitempty"`
	// TolerantGroups is as in metrics.Graphs, and Strength as in Predictor.
	TolerantGroups *metrics.Scores `json:"tolerant_groups,omitempty"`
	Strength       float64         `json:"strength,omitempty"`
	MeanEnergy     float64         `json:"mean_energy"`
	// Proved is the share of frames whose answer is proved to have the least energy.
	Proved          float64 `json:"proved"`
	SecondsPerFrame float64 `json:"seconds_per_frame"`
	// Threshold is set only for the baseline that joins all pairs within that distance, which has no energy.
	Threshold float64 `json:"threshold,omitempty"`
}

// tally is a confusion count that spells true labels as the model does.
type tally struct {
	*metrics.Confusion
	spelling map[string]string
}

func newTally(names []string) tally {
	return tally{metrics.NewConfusion(names), lo.KeyBy(names, data.Fold)}
}

// add counts a prediction if it and the truth exist, and reports whether it did and whether it was right.
func (t tally) add(truth, predicted string) (counted, right bool) {
	if truth == "" || predicted == "" {
		return false, true
	}
	truth = cmp.Or(t.spelling[data.Fold(truth)], truth)
	t.Add(truth, predicted)
	return true, truth == predicted
}

// Score compares answers with the truth in their frames.
func (p *Predictor) Score(answers []Answer) (*Report, error) {
	r, share := &Report{Frames: len(answers), Strength: p.Strength}, 1/float64(len(answers))
	nodes, scenes := newTally(p.Encoder.Labels), newTally(p.Encoder.SceneLabels)
	var graphs metrics.Graphs
	var isRight []bool // for each frame with labels
	observed := 0
	for _, answer := range answers {
		f, anyCounted, allRight := answer.Frame, false, true
		for i, node := range f.Nodes {
			counted, right := nodes.add(node.Label, answer.Names[i])
			anyCounted, allRight = anyCounted || counted, allRight && right
		}
		if anyCounted {
			isRight = append(isRight, allRight)
		}
		if answer.SceneName != "" {
			scenes.add(features.SceneOf(f), answer.SceneName)
		}
		if f.Observed() && p.Encoder.Graph.Unknown() {
			graphs.Add(len(f.Nodes), f.Edges(), answer.Edges)
			observed++
		}
		r.MeanEnergy, r.SecondsPerFrame = r.MeanEnergy+share*answer.Energy, r.SecondsPerFrame+share*answer.Elapsed.Seconds()
	}
	switch {
	case isRight == nil && observed == 0:
		return nil, errors.New("the data has no labels or groups to compare with")
	case max(nodes.Classes()-len(p.Encoder.Labels), scenes.Classes()-len(p.Encoder.SceneLabels)) > maxUnknownLabels:
		return nil, fmt.Errorf("the data has more than %d labels that the model lacks", maxUnknownLabels)
	case observed > 0:
		r.setGraphs(graphs)
	}
	r.Labels, r.Scene = nodes.Labels(), scenes.Labels()
	r.FrameAccuracy = float64(lo.Count(isRight, true)) / float64(max(len(isRight), 1))
	r.Proved = float64(lo.CountBy(answers, func(a Answer) bool { return a.Optimal })) / float64(len(answers))
	return r, nil
}

func (r *Report) setGraphs(graphs metrics.Graphs) {
	r.Edges, r.Groups = new(graphs.Edges.Scores()), new(graphs.Groups.Scores())
	r.TolerantGroups = new(graphs.TolerantGroups.Scores())
}
