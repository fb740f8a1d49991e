package learn

import (
	"bytes"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"mrfopt/backend/backendtest"
	"mrfopt/backend/highs"
	"mrfopt/infer"
	"mrfopt/internal/mrftest"
)

var everything = Shape{Labels: 3, NodeFeatures: 2, PairFeatures: 2, CliqueFeatures: 2, SceneLabels: 2, SceneFeatures: 1, MaxDegree: 1}

// mixed returns samples with every kind of cost. Some have optional pairs, and some of those are observed.
func mixed(random *rand.Rand, count int) []Sample {
	samples := make([]Sample, count)
	for k := range samples {
		s := lattice(random, everything, 2, 2, true)
		for e := range s.Pairs {
			s.Pairs[e].Reverse = Vector{[]int32{1}, []float64{random.NormFloat64()}}
			s.Pairs[e].Optional, s.Pairs[e].Present = k%3 > 0 && e > 0, random.IntN(2) == 0
			s.Pairs[e].Fixed = !s.Pairs[e].Optional
		}
		s.Cliques, s.Scene, s.Observed = []Clique{{[]int{0, 1, 3}, noise(random, 2)}}, Node{noise(random, 1), random.IntN(2)}, k%3 == 2
		if k%4 == 0 {
			s.Nodes[1].Label = Ignored
		}
		samples[k] = s
	}
	return samples
}

func TestSubgradientsMatchFiniteDifferences(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for _, trainer := range []Trainer{Decomposition, Inference} {
		samples := mixed(random, 24)
		for k := range samples {
			m, direction := randomModel(random, everything), randomModel(random, everything).Weights
			gradient := make([]float64, len(direction))
			loss := func(step float64) float64 {
				settings := Settings{Trainer: trainer, ClassLoss: []float64{1, 2, 0.5}, Inference: infer.Settings{Method: infer.Exact}}
				training, err := NewTraining(t.Context(), everything, samples[k:k+1], settings)
				if err != nil {
					t.Fatal(err)
				}
				x := training.examples[0]
				value, err := x.visit(t.Context(), floats.AddScaledTo(slices.Clone(direction), m.Weights, step, direction), true)
				clear(gradient)
				if err != nil {
					t.Fatal(err)
				}
				for _, entry := range x.subgradient {
					x.differentiate(entry, gradient)
				}
				return value
			}
			const step = 1e-7
			if slope, want := (loss(step)-loss(0))/step, floats.Dot(gradient, direction); !near(slope, want, 1e-5) {
				t.Errorf("%s, sample %d: the slope is %v, and the subgradient gives %v", trainer, k, slope, want)
			}
		}
	}
}

func TestEnumeratingTheSceneFindsTheOptimum(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	for _, s := range mixed(random, 60) {
		m := randomModel(random, everything)
		p, _ := m.Problem(&s)
		got, err := m.Predict(t.Context(), &s, infer.Settings{})
		if want := mrftest.Optimum(p); err != nil || !got.Optimal || !near(got.Energy, want, 1e-9) {
			t.Fatalf("got %+v and %v, but the optimum is %v", got, err, want)
		}
		for e := range s.Pairs {
			pair := &s.Pairs[e]
			pair.I, pair.J, pair.Features, pair.Reverse = pair.J, pair.I, pair.Reverse, pair.Features
		}
		if reversed, _ := m.Predict(t.Context(), &s, infer.Settings{}); !near(reversed.Energy, got.Energy, 1e-9) {
			t.Fatalf("reversing the pairs turns the energy %v into %v", got.Energy, reversed.Energy)
		}
	}
}

func TestPlantedPottsCliquesAreRecovered(t *testing.T) {
	random, shape := rand.New(rand.NewPCG(5, 5)), Shape{Labels: 3, NodeFeatures: 3, CliqueFeatures: 2}
	planted := &Model{shape, []float64{1, 0, 0, 0, 1, 0, 0, 0, 1 /* cliques: */, 0, 0, 0, 3, 1, -1, 0, 0, 0}}
	samples := make([]Sample, 220)
	for k := range samples {
		samples[k] = lattice(random, shape, 3, 4, false)
		samples[k].Pairs = nil
		for range 4 {
			samples[k].Cliques = append(samples[k].Cliques, Clique{random.Perm(12)[:4], Vector{Value: []float64{1, random.NormFloat64()}}})
		}
	}
	plant(t, planted, samples)
	known, held := samples[:160], samples[160:]
	bare := slices.Clone(known)
	for k := range bare {
		bare[k].Cliques = nil
	}
	without := accuracy(t, train(t, shape, bare, Settings{Epochs: 20}), held)
	for name, settings := range map[string]Settings{
		"defaults": {}, "factors": withSlaves("factors", 0, 40), "batch": {Batch: AllSamples, Epochs: 150}, "l1": {Regulariser: L1, Strength: 1, Epochs: 40},
	} {
		if with := accuracy(t, train(t, shape, known, settings), held); with < 0.87 || with < without+0.25 {
			t.Errorf("%s: held-out accuracy %v, and %v without cliques", name, with, without)
		}
	}
}

// couples returns people in pairs who share a label. Only the distance tells who is with whom.
func couples(random *rand.Rand, count int, observed bool) []Sample {
	samples := make([]Sample, count)
	for k := range samples {
		s := Sample{Observed: observed}
		for j := range 6 {
			label := random.IntN(3)
			if j%2 == 1 {
				label = s.Nodes[j-1].Label
			}
			s.Nodes = append(s.Nodes, Node{noise(random, 3), label})
			s.Nodes[j].Features.Value[label] += 1.5
			for i := range j {
				pair := Pair{I: i, J: j, Optional: true, Present: i/2 == j/2, Distance: random.Float64()}
				if !pair.Present {
					pair.Distance += 0.9
				}
				pair.Features.Value = []float64{1, pair.Distance}
				s.Pairs = append(s.Pairs, pair)
			}
		}
		samples[k] = s
	}
	return samples
}

func TestUnknownGraphsAreLearned(t *testing.T) {
	for trial := range 6 {
		shape, observed := Shape{Labels: 3, NodeFeatures: 3, PairFeatures: 2}, trial%2 == 1
		shape.MaxDegree, shape.Groups = []int{1, 5, 2}[trial/2], trial/2 == 1
		random := rand.New(rand.NewPCG(6, 6))
		known, held := couples(random, 150, observed), couples(random, 150, observed)
		m, alone := train(t, shape, known, Settings{Epochs: 15}), shape
		alone.MaxDegree = 0
		right, chosen := 0, 0
		for _, s := range held {
			prediction, _ := m.Predict(t.Context(), &s, infer.Settings{})
			for _, e := range prediction.Pairs {
				chosen++
				if s.Pairs[e].Present {
					right++
				}
			}
		}
		with, without := accuracy(t, m, held), accuracy(t, train(t, alone, known, Settings{Epochs: 15}), held)
		// Nothing keeps latent edges from joining two couples of one label.
		precise := right >= chosen*9/10 || shape.MaxDegree > 1 && !observed && right >= chosen/2
		if with < without+0.06 || right < 350 || !precise || m.Weights[len(m.Weights)-1] == 0 {
			t.Errorf("trial %d: accuracy %v, and %v without edges; %d of %d edges right", trial, with, without, right, chosen)
		}
	}
}

// overlapping returns single nodes of a common class 0 and a rare class 1, which only the first feature tells apart.
func overlapping(random *rand.Rand, features int) []Sample {
	samples := make([]Sample, 600)
	for k := range samples {
		node := Node{noise(random, features), 1 - min(k%10, 1)}
		node.Features.Value[0], node.Features.Value[1] = node.Features.Value[0]+1.5*float64(node.Label), 1
		samples[k].Nodes = []Node{node}
	}
	return samples
}

func TestLossesAndRegularisers(t *testing.T) {
	shape := Shape{Labels: 2, NodeFeatures: 22}
	samples := overlapping(rand.New(rand.NewPCG(7, 7)), 22)
	rare := slices.DeleteFunc(slices.Clone(samples), func(s Sample) bool { return s.Nodes[0].Label == 0 })
	balanced := Settings{ClassLoss: BalancedLoss(2, samples)}
	if plain, weighted := accuracy(t, train(t, shape, samples, Settings{}), rare), accuracy(t, train(t, shape, samples, balanced), rare); weighted < plain+0.25 {
		t.Errorf("the rare class has accuracy %v, and %v under the balanced loss", plain, weighted)
	}
	balanced.Regulariser, balanced.Strength = L1, 60
	weights := train(t, shape, samples, balanced).Weights
	if used := floats.Count(func(w float64) bool { return w != 0 }, weights[4:]); used > 8 || weights[0] <= weights[1] {
		t.Errorf("L1 leaves %d of 40 useless weights: %v", used, weights)
	}
	for k := range samples {
		samples[k].Nodes[0].Label = Ignored
	}
	if weights := train(t, shape, samples, Settings{}).Weights; floats.Norm(weights, 1) != 0 {
		t.Errorf("ignored labels gave the weights %v", weights)
	}
}

func TestSparseFeaturesStaySparse(t *testing.T) {
	const features, count = 200_000, 2000
	samples := make([]Sample, count)
	for k := range samples {
		samples[k].Nodes = []Node{{Vector{[]int32{int32(k * (features / count))}, []float64{1}}, k % 2}}
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	m := train(t, Shape{Labels: 2, NodeFeatures: features}, samples, Settings{Epochs: 3})
	runtime.ReadMemStats(&after)
	if after.TotalAlloc-before.TotalAlloc > 64<<20 || accuracy(t, m, samples) != 1 {
		t.Errorf("%d bytes, and accuracy %v", after.TotalAlloc-before.TotalAlloc, accuracy(t, m, samples))
	}
}

func TestCoresAndInterruptionsChangeNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 8))
	interruptOften(t, everything, mixed(random, 30))
	interruptOften(t, Shape{Labels: 3, NodeFeatures: 3, PairFeatures: 2, MaxDegree: 3, Groups: true}, couples(random, 30, false))
	interruptOften(t, Shape{Labels: 3, NodeFeatures: 3, PairFeatures: 2, MaxDegree: 2}, couples(random, 30, false))
}

func interruptOften(t *testing.T, shape Shape, samples []Sample) {
	settings := Settings{Epochs: 12, Inference: infer.Settings{Workers: 5}}
	want := train(t, shape, samples, settings).Weights
	settings.Inference.Workers = 1
	var checkpoint bytes.Buffer
	for stops := 0; ; stops++ {
		training, err := NewTraining(t.Context(), shape, samples, settings)
		if err == nil && stops > 0 {
			err = training.Restore(&checkpoint)
		}
		for ctx := (&mrftest.Countdown{Context: t.Context(), Left: 101}); err == nil && !training.Done(); {
			err = training.Epoch(ctx)
		}
		if err == nil {
			if stops < 3 || !slices.Equal(training.Model().Weights, want) {
				t.Fatalf("after %d stops the weights are %v, not %v", stops, training.Model().Weights, want)
			}
			return
		}
		if !errors.Is(err, context.Canceled) || training.Save(&checkpoint) != nil || stops > 500 {
			t.Fatal(err)
		}
	}
}

func TestForeignCheckpointsAreRefused(t *testing.T) {
	samples := mixed(rand.New(rand.NewPCG(9, 9)), 6)
	var checkpoint bytes.Buffer
	first, _ := NewTraining(t.Context(), everything, samples, Settings{})
	if err := first.Save(&checkpoint); err != nil {
		t.Fatal(err)
	}
	if err := first.Restore(bytes.NewReader(checkpoint.Bytes()[:checkpoint.Len()-1])); err == nil {
		t.Error("a cut-off checkpoint was accepted")
	}
	stronger, _ := NewTraining(t.Context(), everything, samples, Settings{Strength: 9})
	samples[5].Nodes[0].Features.Value[0]++
	edited, _ := NewTraining(t.Context(), everything, samples, Settings{})
	for _, other := range []*Training{stronger, edited} {
		if err := other.Restore(bytes.NewReader(checkpoint.Bytes())); !errors.Is(err, ErrOtherTraining) {
			t.Errorf("got %v", err)
		}
	}
}

func TestBadSamplesAreNamed(t *testing.T) {
	for want, spoil := range map[string]func(*Sample){
		"node 0: label 3":      func(s *Sample) { s.Nodes[0].Label = 3 },
		"feature 0 is NaN":     func(s *Sample) { s.Nodes[0].Features.Value[0] = math.NaN() },
		"feature 7 is not":     func(s *Sample) { s.Pairs[0].Reverse.Index[0] = 7 },
		"1 feature indices":    func(s *Sample) { s.Pairs[0].Reverse.Value = nil },
		"no pair is Optional":  func(s *Sample) { s.Pairs[0].Fixed = false },
		"both Optional and":    func(s *Sample) { s.Pairs[0].Optional = true },
		"need a chain":         func(s *Sample) { s.Forbidden = [][2]int{{0, 1}} },
		"transition [0 3]":     func(s *Sample) { s.Forbidden = [][2]int{{0, 3}} },
		"there are 4 nodes":    func(s *Sample) { s.Pairs[0].I = 4 },
		"clique 0: there is":   func(s *Sample) { s.Cliques[0].Nodes[0] = -1 },
		"scene: label 2":       func(s *Sample) { s.Scene.Label = 2 },
		"sample bad: pairs[5]": func(s *Sample) { s.Pairs = append(s.Pairs, s.Pairs[0]) },
	} {
		samples := mixed(rand.New(rand.NewPCG(1, 1)), 1)
		samples[0].ID = "bad"
		spoil(&samples[0])
		if _, err := Train(t.Context(), everything, samples, Settings{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestAnyMethodWorksInside(t *testing.T) {
	backendtest.Require(t, highs.Backend{})
	shape := Shape{Labels: 3, NodeFeatures: 3, PairFeatures: 2, MaxDegree: 1}
	unknown := couples(rand.New(rand.NewPCG(10, 10)), 5, true)
	fixed := couples(rand.New(rand.NewPCG(10, 10)), 5, false)
	for k := range fixed {
		unknown[k].Pairs = unknown[k].Pairs[:3]
		fixed[k].Pairs = slices.DeleteFunc(fixed[k].Pairs, func(pair Pair) bool { return !pair.Present })
		for e := range fixed[k].Pairs {
			fixed[k].Pairs[e].Optional, fixed[k].Pairs[e].Fixed = false, true
		}
	}
	for _, method := range infer.Methods() {
		settings := Settings{Trainer: Inference, Epochs: 4, Inference: infer.Settings{Method: method}}
		m, err := Train(t.Context(), shape, unknown, settings)
		samples := unknown
		if errors.Is(err, infer.ErrOptionalPairs) {
			samples = fixed
			m, err = Train(t.Context(), shape, fixed, settings)
		}
		if err != nil || accuracy(t, m, samples) < 0.65 {
			t.Errorf("%s: the error is %v, and the model %+v", method, err, m)
		}
	}
}
