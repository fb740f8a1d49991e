package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"mrfopt/backend/backendtest"
	"mrfopt/backend/highs"
	"mrfopt/backend/program"
	"mrfopt/backend/scip"
	"mrfopt/internal/mrftest"
)

func TestScoreAndInitialReadTheFilesOfOtherSolvers(t *testing.T) {
	backendtest.Require(t, scip.Backend{})
	library, _ := highs.Backend{}.Load()
	cbc, err := program.Cbc.Load()
	mrftest.Require(t, err)
	t.Setenv("PATH", strings.Join([]string{os.Getenv("PATH"), filepath.Dir(cbc.Path), filepath.Dir(library.Path) + "/../bin"}, ":"))
	t.Chdir(t.TempDir())
	execute(t, exitOK, "", "generate", "random", "-n", "6", "-o", "p.json")
	execute(t, exitOK, "", "export", "p.json", "-o", "p.mps")
	energy := regexp.MustCompile(`"energy":-?[\d.]{5}`).FindString(execute(t, exitOK, "", "solve", "p.json", "--json").stdout)
	for _, line := range []string{
		"cbc p.mps -solve -solution p.sol", "highs p.mps --solution_file p.sol", "lp_solve -S3 -fmps p.mps >p.sol",
		"scip -c 'read p.mps optimize write solution p.sol quit'",
	} {
		_, err := exec.LookPath(strings.Fields(line)[0])
		mrftest.Require(t, err)
		if output, err := exec.CommandContext(t.Context(), "sh", "-c", "rm -f p.sol; "+line).CombinedOutput(); err != nil || energy == "" {
			t.Fatalf("%s: %v\n%s", line, err, output)
		}
		wantText(t, execute(t, exitOK, "", "score", "p.json", "p.sol", "--json").stdout, `"valid"`, energy)
		wantText(t, execute(t, exitOK, "", "solve", "p.json", "--initial", "p.sol", "-t", "1ns", "--json").stdout, energy)
	}
	wantText(t, execute(t, exitOK, "", "solve", "p.json", "-m", "milp", "-b", "program", "--json",
		"--backend-option", "command=env NOTE=a:b highs {model} --solution_file {solution}").stdout, `"backend":"program"`, energy)
}

func TestSolutionFilesAreCheckedLikeAnyAnswer(t *testing.T) {
	problem := filepath.Join(t.TempDir(), "p.json")
	execute(t, exitOK, "", "generate", "random", "-n", "2", "-o", problem)
	for file, want := range map[string]string{
		"\ufeff# Gurobi\r\nMU_0_1 1\r\nmu_1_0 0.9999999\r\nz_0_1 -0\r\n":                                        "valid, energy",
		"<?xml?>\n<variable name=\"mu_0_1\" index=\"1\" value=\"1\"/>\n<variable name=\"mu_1_0\" value=\"1\"/>": "valid, energy",
		"Infeasible - objective value 3\n 0 mu_0_0 0.5 0":                                                       "none: the status is infeasible",
		"mu_0_0 0.5\nmu_0_1 0.5": " is 0.5",
		"mu_0_0 1\nmu_0_1 1":     "gives node 0 a second label",
		"mu_1_0 1":               "node 0 has no label",
		"mu_0_0 1":               "invalid",
		"mu_0_0 1\nmu_1_0 one":   "line 2: mu_1_0 has the value",
		"x0 1":                   "no column mu_I_A",
	} {
		code := exitFailed
		if strings.HasPrefix(want, "valid") || strings.HasPrefix(want, "none") {
			code = exitOK
		}
		got := execute(t, code, file, "score", problem, "-")
		wantText(t, got.stdout+got.stderr, want)
	}
}
