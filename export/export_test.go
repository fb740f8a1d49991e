package export_test

import (
	"bytes"
	"errors"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"mrfopt/backend"
	"mrfopt/backend/backendtest"
	"mrfopt/backend/highs"
	"mrfopt/export"
	"mrfopt/formulation"
	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
	"mrfopt/mrf/generate"
)

// reader is a solver's own program.
type reader struct {
	program   string
	arguments []string
	format    export.Format
	classes   backend.Class
	objective *regexp.Regexp
}

var (
	highsObjective = regexp.MustCompile(`(?:Objective value +:|Primal bound) +(\S+)`)
	readers        = []reader{
		{"highs", nil, export.MPS, backend.LP | backend.MIP | backend.QP, highsObjective},
		{"highs", nil, export.LP, backend.LP | backend.MIP | backend.QP, highsObjective},
		{"lp_solve", []string{"-S1", "-fmps"}, export.MPS, backend.LP | backend.MIP, regexp.MustCompile(`objective function: (\S+)`)},
	}
)

// find looks for the program on the path, and then where scripts/install-solvers.sh puts it, beside HiGHS's library.
func (r reader) find(t *testing.T) string {
	info, _ := highs.Backend{}.Load()
	path, err := exec.LookPath(r.program)
	if err != nil {
		path, err = exec.LookPath(filepath.Join(filepath.Dir(info.Path), "..", "bin", r.program))
	}
	mrftest.Require(t, err)
	return path
}

// check has the program solve the exported file, and compares its optimum with the library's on p itself.
func (r reader) check(t *testing.T, name string, p *backend.Program, names formulation.Names) {
	if !r.classes.Has(p.Class()) {
		return
	}
	session, err := highs.Backend{}.Open(t.Context(), p)
	if err != nil {
		t.Fatal(err)
	}
	want, err := session.Solve(t.Context(), backend.Limits{})
	var text bytes.Buffer
	path := filepath.Join(t.TempDir(), "program."+string(r.format))
	err = errors.Join(err, session.Close(), export.Write(&text, p, names, r.format), os.WriteFile(path, text.Bytes(), 0o600))
	if err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(t.Context(), r.find(t), append(r.arguments, path)...)
	command.Dir = filepath.Dir(path)
	output, _ := command.CombinedOutput() // The exit code tells of infeasibility too.
	if want.Stop == backend.Infeasible && strings.Contains(strings.ToLower(string(output)), "infeasible") {
		return
	}
	got := math.NaN()
	if match := r.objective.FindSubmatch(output); match != nil {
		got, _ = strconv.ParseFloat(string(match[1]), 64)
	}
	if !(math.Abs(got-want.Objective) <= 1e-4*(1+math.Abs(got))) {
		t.Errorf("%s: want %v, got:\n%s", name, want.Objective, output)
	}
}

func problems(t *testing.T) []*mrf.Problem {
	p, err := generate.Problem(generate.Spec{Family: generate.Random, Nodes: 4, Labels: 3, MaxDegree: 1, Seed: 1})
	if err != nil {
		t.Fatal(err)
	}
	all := []*mrf.Problem{p}
	for seed := range uint64(8) {
		all = append(all, mrftest.Random(seed, mrftest.Shape{Nodes: 4, Labels: 3, Optional: true, Fixed: true, Factors: true, Ports: seed%2 == 1}))
	}
	return all
}

// everyBound has each kind of bound and row, and each decides part of the optimum.
func everyBound() (*backend.Program, formulation.Names) {
	inf := math.Inf(1)
	p := &backend.Program{Offset: -1.5e-1, Integer: []int32{3}}
	for _, c := range [][3]float64{{1, -inf, inf}, {-2, -inf, -3}, {4, -2, 7}, {-8, 0, inf}, {16, 2, 2}, {32, 0, inf}} {
		p.AddVariable(c[0], c[1], c[2])
	}
	for _, r := range [][3]float64{{0, -5, 9}, {3, 1, 6.5}, {5, 0.25, inf}} {
		p.Rows.Put(int32(r[0]), 1)
		p.Rows.Add(r[1], r[2])
	}
	p.Rows.Add(-inf, 1)
	return p, formulation.Names{Columns: strings.Fields("a b c d f g"), Rows: strings.Fields("h i j k")}
}

func TestSolversReadItBack(t *testing.T) {
	backendtest.Require(t, highs.Backend{})
	for _, r := range readers {
		t.Run(r.program+"/"+string(r.format), func(t *testing.T) {
			t.Parallel()
			p, names := everyBound()
			r.check(t, "every bound", p, names)
			for _, problem := range problems(t) {
				for _, kind := range formulation.Kinds() {
					program, names, err := export.Prepare(t.Context(), problem, kind, export.Options{Normalise: true, Find: enumerate})
					if errors.Is(err, backend.ErrUnsupported) && formulation.HasPorts(problem) {
						continue
					}
					if err != nil {
						t.Fatal(err)
					}
					r.check(t, problem.ID+" "+string(kind), program, names)
				}
			}
		})
	}
}
