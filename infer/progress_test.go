package infer_test

import (
	"math"
	"sync"
	"testing"
	"time"

	"mrfopt/infer"
	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
	"mrfopt/mrf/generate"
)

func TestEachReportHasItsAnswer(t *testing.T) {
	problems := []*mrf.Problem{paperProblem(t, generate.Random, 12)}
	for seed := range uint64(60) {
		problems = append(problems, mrftest.Random(seed, contractShapes[seed%uint64(len(contractShapes))]), mrftest.Tracking(seed, 12))
	}
	onEachMethod(t, func(t *testing.T, settings infer.Settings) {
		if settings.Method == infer.MILP {
			return
		}
		for _, p := range problems {
			var readers sync.WaitGroup
			settings.TimeLimit = 200 * time.Millisecond
			settings.Progress = func(now infer.Progress) {
				readers.Go(func() {
					result := now.Answer()
					answer, energy := mrf.Solution{Labels: result.Labels, Pairs: result.Chosen}, result.Energy
					if actual, _ := p.Energy(answer); actual != energy && !math.IsInf(energy, 1) || !mrftest.AtMost(p, energy, now.Energy, mrf.Tolerance) {
						t.Errorf("%s: a report of %g has an answer of %g, which claims %g", p.ID, now.Energy, actual, energy)
					}
				})
			}
			_, err := infer.Solve(t.Context(), p, settings)
			readers.Wait()
			refused(t, p, settings, err)
		}
	})
}
