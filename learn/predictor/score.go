package predictor

import (
	"errors"
	"fmt"
	"slices"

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

// Score compares answers with the truth in their frames.
func (p *Predictor) Score(answers []Answer) (*Report, error) {
	r, share := &Report{Frames: len(answers), Strength: p.Strength}, 1/float64(len(answers))
	nodes, scenes := metrics.NewConfusion(p.Encoder.Labels, data.Fold), metrics.NewConfusion(p.Encoder.SceneLabels, data.Fold)
	var graphs metrics.Graphs
	var isRight []bool // for each frame with labels
	observed := 0
	for _, answer := range answers {
		f := answer.Frame
		var verdicts []bool
		for i, node := range f.Nodes {
			if node.Label != "" && answer.Names[i] != "" {
				verdicts = append(verdicts, nodes.Add(node.Label, answer.Names[i]))
			}
		}
		if verdicts != nil {
			isRight = append(isRight, !slices.Contains(verdicts, false))
		}
		if answer.SceneName != "" && features.SceneOf(f) != "" {
			scenes.Add(features.SceneOf(f), answer.SceneName)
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
