package program

import (
	"context"
	"errors"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"mrfopt/backend"
	"mrfopt/backend/backendtest"
	"mrfopt/internal/mrftest"
)

func TestCbcConforms(t *testing.T) {
	t.Parallel()
	backendtest.Run(t, Cbc)
}

func command(t *testing.T, line string) backend.Backend {
	t.Helper()
	b, err := Backend{}.Tune(backend.Tuning{Options: map[string]string{"command": line}})
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// fixed hides Tune, which would drop the command.
type fixed struct{ backend.Backend }

func TestTheProgramOfSCIPConforms(t *testing.T) {
	t.Parallel()
	if mrftest.Size(0, 1) == 0 {
		t.Skip("it starts SCIP 700 times")
	}
	backendtest.Run(t, fixed{command(t,
		`scip -c "set limits time {seconds} set limits gap {gap} read {model} optimize write solution {solution} quit"`)})
}

// choice is to take one of two columns, at the costs 256 and 512. The driver leaves those as they are.
func choice() *backend.Program {
	p := &backend.Program{Integer: []int32{0, 1}}
	p.Rows.Put(p.AddVariable(256, 0, 1), 1)
	p.Rows.Put(p.AddVariable(512, 0, 1), 1)
	p.Rows.Add(1, 1)
	return p
}

// script writes a program that has the solution's path in $2.
func script(t *testing.T, name, body string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte("#!/bin/sh\n"+body), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestWhatASolverStatesDecidesTheBound(t *testing.T) {
	const none = 0 // the bound from the columns' bounds alone
	for _, c := range []struct {
		file, output string
		stop         backend.Stop
		bound        float64
	}{
		{"x1 1", "Dual bound 512", backend.Unproved, none},
		{"# Objective value = 512\nx0 0\nx1 1", "", backend.Unproved, none},
		{"Status: INTEGER NON-OPTIMAL\n 2 x1 * 1 0 1", "", backend.Unproved, none},
		{"bound: 200\r\nX1,1\r\n", "", backend.Unproved, 200},
		{"status: optimal\nx0 1", "", backend.Optimal, 256},
		{"Optimal (within gap tolerance) - objective value 512\n 1 x1 1 0", "", backend.Optimal, none},
		{"Model status\nOptimal\nObjective 512\nx0 0\nx1 1\n# Dual solution values\nx0 7", "  Dual bound  250", backend.Optimal, 250},
		{"Model status\nTime limit reached\n\n# Primal solution values\nInfeasible", "", backend.Unproved, none},
		{"solution status: infeasible\nno solution available", "", backend.Infeasible, math.Inf(1)},
		{`<header objectiveValue="256" solutionStatusString="integer optimal solution"/>` + "\n" + `<variable name="x0" index="0" value="1"/>`, "", backend.Optimal, 256},
	} {
		b := command(t, script(t, "solver", "echo '"+c.output+"'; echo '"+c.file+`' >"$2"`)+" {model} {solution}")
		s, err := backend.Solve(t.Context(), b, choice(), backend.Limits{})
		if err != nil || s.Stop != c.stop || math.Abs(s.Bound-c.bound) > 1e-3 {
			t.Errorf("%q gave %+v and the error %v", c.file, s, err)
		}
	}
}

// The stand-ins write what the manuals of Gurobi and CPLEX describe.
func TestPresetsOnStandIns(t *testing.T) {
	for b, body := range map[Backend]string{
		Gurobi: `[ "$4" = Seed=7 ] && printf '# Objective value = 256\nx0 1\nx1 0\n' >"${5#ResultFile=}"
			printf 'Optimal solution found (tolerance 0.00e+00)\nBest objective 2.56e+02, best bound 2.56e+02, gap 0.0000%%\n'`,
		CPLEX: `[ "$5" = "set Seed 7" ] && printf '<header\n solutionStatusString="integer optimal solution"/>\n<variable name="x0" index="0" value="1"/>' >"${8#write }"`,
	} {
		p := *b.preset
		p.command = append([]string{script(t, p.name, body)}, p.command[1:]...)
		s, err := backend.Solve(t.Context(), backendtest.Tuned(t, newPreset(p), "Seed=7"), choice(), backend.Limits{})
		if err != nil || s.Stop != backend.Optimal || math.Abs(s.Bound-256) > 1e-3 {
			t.Errorf("%s gave %+v and the error %v", p.name, s, err)
		}
	}
}

func TestABadSolverGivesAnErrorAndLeavesNothing(t *testing.T) {
	for body, want := range map[string]string{
		"echo no licence; exit 3": `exit status 3; its output ends with "no licence"`,
		"kill -SEGV $$":           "segmentation fault",
		"true":                    "wrote no solution file",
		`echo hello >"$2"`:        "neither a status nor a column",
		`echo x0 nan >"$2"`:       "line 1: x0 has the value",
		`echo x9 1 >"$2"`:         "no column x9",
		`echo x0 0.5 >"$2"`:       "breaks a constraint",
		`printf 'status: optimal\nobjective 256\nx1 1' >"$2"`: "states the objective 256",
		`printf 'bound: 999\nx1 1' >"$2"`:                     "states the bound 999",
		"trap '' INT; wait":                                   "had to be stopped (signal: killed)",
		"exec sleep 100":                                      "had to be stopped (signal: interrupt)",
	} {
		pids, scratch := filepath.Join(t.TempDir(), "pids"), t.TempDir()
		b := command(t, script(t, "solver", "sleep 100 >/dev/null 2>&1 & echo $! >>'"+pids+"'; echo log >log; "+body)+" {model} {solution}")
		t.Setenv("TMPDIR", scratch)
		ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
		_, err := backend.Solve(ctx, b, choice(), backend.Limits{})
		cancel()
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave the error %v", body, err)
		}
		checkNothingLeft(t, scratch, pids)
	}
}

func checkNothingLeft(t *testing.T, scratch, pids string) {
	t.Helper()
	listed, _ := os.ReadFile(pids)
	running := func() bool {
		for pid := range strings.FieldsSeq(string(listed)) {
			if state, err := os.ReadFile("/proc/" + pid + "/stat"); err == nil && !strings.Contains(string(state), ") Z ") {
				return true
			}
		}
		return false
	}
	for began := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		left, _ := os.ReadDir(scratch)
		if len(listed) > 0 && len(left) == 0 && !running() {
			return
		}
		if time.Since(began) > 5*time.Second {
			t.Fatalf("the files %v are left, or one of the processes %q", left, listed)
		}
	}
}

func TestAKilledProcessLeavesNothing(t *testing.T) {
	if line := os.Getenv("SOLVER"); line != "" {
		_, err := backend.Solve(t.Context(), command(t, line+" "+strconv.Itoa(os.Getpid())), choice(), backend.Limits{})
		t.Fatal(err)
	}
	pids, scratch := filepath.Join(t.TempDir(), "pids"), t.TempDir()
	solver := script(t, "solver", "sleep 100 & echo $$ $! >'"+pids+"'; sleep 0.3; kill -KILL $3; wait")
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name())
	child.Env = append(os.Environ(), "TMPDIR="+scratch, "SOLVER="+solver+" {model} {solution}")
	if output, err := child.CombinedOutput(); err == nil || !strings.Contains(err.Error(), "killed") {
		t.Fatalf("it ended with %v:\n%s", err, output)
	}
	checkNothingLeft(t, scratch, pids)
}

func TestCbcChecksItsOptionsAtOnce(t *testing.T) {
	backendtest.Tuned(t, Cbc, "cuts=off", "maxNodes=100")
	for name, value := range map[string]string{"cuts": "maybe", "maxNodes": "-5", "threads": "x", "cutoff": "0", "Inc": "5", "direction": "max"} {
		if _, err := Cbc.Tune(backend.Tuning{Options: map[string]string{name: value}}); !errors.Is(err, backend.ErrOption) {
			t.Errorf("%s=%s gave the error %v", name, value, err)
		}
	}
}

func TestBadCommandsAreRefused(t *testing.T) {
	for line, want := range map[string]string{"solver {model}": "{model} and {solution}", "solver '{model} {solution}": "quote"} {
		_, err := Backend{}.Tune(backend.Tuning{Options: map[string]string{"command": line}})
		if !errors.Is(err, backend.ErrOption) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave the error %v", line, err)
		}
	}
	_, err := command(t, "no-such-solver {model} {solution}").Load()
	if !errors.Is(err, backend.ErrUnavailable) || !strings.Contains(err.Error(), "no-such-solver") {
		t.Errorf("a missing program gave the error %v", err)
	}
}
