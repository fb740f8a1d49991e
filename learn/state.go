package learn

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"io"

	"github.com/cespare/xxhash/v2"
	"github.com/samber/lo"
)

// state is everything that changes during training. Its fields are exported for package gob.
type state struct {
	// Fingerprint is a hash of the samples and settings.
	Fingerprint uint64
	// Squares sums each weight's squared subgradients, and Sum its values over this epoch's steps.
	Weights, Squares, Sum, Average []float64
	// Summed is the step up to which each row is in Sum.
	Summed []int
	// Step counts this epoch's steps, and Loss sums its losses.
	Step    int
	Loss    float64
	History []float64
	Samples []sampleState
}

func newState(weights, rows, samples int) state {
	vector := func() []float64 { return make([]float64, weights) }
	return state{Weights: vector(), Squares: vector(), Sum: vector(), Average: vector(), Summed: make([]int, rows), Samples: make([]sampleState, samples)}
}

// ErrOtherTraining is the refusal of a checkpoint that belongs to other samples or settings.
var ErrOtherTraining = errors.New("the checkpoint is of a training with other data or settings")

// Save writes a checkpoint, from which Restore continues exactly as this training would.
func (t *Training) Save(w io.Writer) error {
	t.state.Fingerprint = t.Fingerprint()
	sum := xxhash.New()
	if err := gob.NewEncoder(io.MultiWriter(w, sum)).Encode(&t.state); err != nil {
		return err
	}
	return binary.Write(w, binary.BigEndian, sum.Sum64())
}

// Restore reads a checkpoint of a training with the same samples and settings, apart from Epochs and Workers.
// After an error the training is as it was.
func (t *Training) Restore(r io.Reader) error {
	content, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	end := len(content) - 8
	if end < 0 || xxhash.Sum64(content[:end]) != binary.BigEndian.Uint64(content[end:]) {
		return errors.New("the checkpoint is damaged or cut off")
	}
	var saved state
	if err := gob.NewDecoder(bytes.NewReader(content[:end])).Decode(&saved); err != nil {
		return fmt.Errorf("the checkpoint cannot be read: %w", err)
	}
	if saved.Fingerprint != t.Fingerprint() || len(saved.Samples) != len(t.examples) {
		return ErrOtherTraining
	}
	t.state = saved
	for k, x := range t.examples {
		x.sampleState = &t.state.Samples[k]
	}
	return nil
}

// Fingerprint returns a hash of the samples and of the settings that decide the model, other than Epochs.
func (t *Training) Fingerprint() uint64 {
	if t.state.Fingerprint == 0 {
		t.state.Fingerprint = t.hash()
	}
	return t.state.Fingerprint
}

func (t *Training) hash() uint64 {
	sum, s := xxhash.New(), t.settings
	fmt.Fprintln(sum, t.shape, s.Trainer, s.Regulariser, s.Strength, s.ClassLoss, s.EdgeLoss, s.Batch, s.Seed, s.Inference.Signature())
	for _, x := range t.examples {
		fmt.Fprintln(sum, x.sample.Observed, len(x.Multipliers), lo.Times(len(x.Unary), func(i int) int { return x.node(i).Label }))
		for _, pair := range x.sample.Pairs {
			fmt.Fprintln(sum, pair.I, pair.J, pair.Optional, pair.Present, pair.Distance)
		}
		for _, clique := range x.sample.Cliques {
			fmt.Fprintln(sum, clique.Nodes)
		}
		for _, features := range x.vectors { // A hash cannot fail.
			_ = binary.Write(sum, binary.LittleEndian, append([]int32{-1}, features.Index...))
			_ = binary.Write(sum, binary.LittleEndian, features.Value)
		}
	}
	return sum.Sum64()
}
