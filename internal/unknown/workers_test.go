package unknown

import (
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"mrfopt/internal/engine"
	"mrfopt/mrf"
	"mrfopt/mrf/generate"
)

// requireSameOnAnyWorkers solves p with 1 worker and with 4, and requires that the engine runs at least so often.
func requireSameOnAnyWorkers(t *testing.T, p *mrf.Problem, settings Options, name engine.Name, leastRuns int) {
	t.Helper()
	var outcomes [2]Outcome
	var log strings.Builder
	for k := range outcomes {
		var err error
		settings.Workers, settings.Log = 1+3*k, engine.NewLog(&log, "")
		outcomes[k], err = Solve(t.Context(), p, settings)
		if err != nil {
			t.Fatal(err)
		}
		settings.Log.Close()
	}
	if !reflect.DeepEqual(outcomes[0], outcomes[1]) {
		t.Errorf("%s: the bound is %v with 1 worker and %v with 4", p.ID, outcomes[0].Bound, outcomes[1].Bound)
	}
	runs := 0
	if row := regexp.MustCompile(`(?m)^` + string(name) + ` +(\d+)`).FindStringSubmatch(log.String()); row != nil {
		runs, _ = strconv.Atoi(row[1])
	}
	if runs < leastRuns {
		t.Errorf("%s: too easy to test %s:\n%s", p.ID, name, &log)
	}
}

func TestWorkersDoNotChangeTheAscent(t *testing.T) {
	for _, family := range []generate.Family{generate.Crowd, generate.Linear} {
		p := generated(t, generate.Spec{Family: family, Nodes: 4500, Labels: 3, MaxDegree: 2, Pairs: 13500, Seed: 3})
		settings := options(p)
		settings.Gap = 0.008
		requireSameOnAnyWorkers(t, p, settings, ascentEngine, 1)
	}
}

func TestWorkersDoNotChangeTheCore(t *testing.T) {
	p := generated(t, generate.Spec{Family: generate.Cells, Nodes: 1500, Seed: 1})
	requireSameOnAnyWorkers(t, p, withHiGHS(t, p), coreEngine, 2)
}

func TestWorkersDoNotChangeTheTree(t *testing.T) {
	p := generated(t, generate.Spec{Family: generate.Potts, Nodes: 112, Labels: 5, MaxDegree: 2, Seed: 9})
	requireSameOnAnyWorkers(t, p, withHiGHS(t, p), lpSearchEngine, 2*lpTurn+1)
}

func TestWorkersDoNotChangeTheSearch(t *testing.T) {
	p := generated(t, generate.Spec{Family: generate.Potts, Nodes: 36, Labels: 5, MaxDegree: 3, Seed: 1})
	settings := options(p)
	settings.Prove = true
	requireSameOnAnyWorkers(t, p, settings, sweepSearchEngine, 2*sweepTurn+2)
}

func TestWorkersDoNotChangeMutations(t *testing.T) {
	p := generated(t, generate.Spec{Family: generate.Potts, Nodes: 120, Labels: 5, MaxDegree: 3, Pairs: 1200, Seed: 1})
	requireSameOnAnyWorkers(t, p, options(p), mutationEngine, patience+1) // So some batch has gained.
}

func TestWorkersDoNotChangeTheTurns(t *testing.T) {
	p := generated(t, generate.Spec{Family: generate.Potts, Nodes: 50, Labels: 5, MaxDegree: 3, Seed: 14})
	requireSameOnAnyWorkers(t, p, withHiGHS(t, p), lpSearchEngine, 2)
}
