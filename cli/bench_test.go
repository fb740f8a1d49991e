package cli

import (
	"encoding/csv"
	"encoding/xml"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mrfopt/backend/backendtest"
	"mrfopt/backend/highs"
)

// TestMain lets the test binary stand in for the command, which bench starts for each run, and scripts by its name.
func TestMain(m *testing.M) {
	if slices.Contains(os.Args, "--worker") || filepath.Base(os.Args[0]) == "mrfopt" {
		Main()
	}
	m.Run()
}

func parseCSV(t *testing.T, text string) (rows []map[string]string) {
	t.Helper()
	records, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, record := range records[1:] {
		rows = append(rows, map[string]string{})
		for k, name := range records[0] {
			rows[len(rows)-1][name] = record[k]
		}
	}
	return rows
}

func TestBenchSurvivesRefusalsAndBadProblems(t *testing.T) {
	const input = `{"id":"=1+1,\"<b>\"","unary":[[0,1],[1,0]],"max_degree":1,"pairs":[{"i":0,"j":1,"cost":[[-3,0],[0,0]]}]}
{"unary":[[]]}
{"unary":[["inf"]]}`
	folder := t.TempDir()
	got := execute(t, exitFailed, input, "bench", "-m", "qp,alternate", "-b", "native,auto", "--repeats", "2", "-o", folder)
	wantText(t, got.stdout, "Problems: 2.", "alternate/native", "does not solve")
	runs := parseCSV(t, readFile(t, filepath.Join(folder, "runs.csv")))
	if len(runs) != 8 || runs[0]["problem"] != `'=1+1,"<b>"` || runs[0]["optimum"] != "-2" || runs[0]["peak_mb"] == "" ||
		runs[2]["status"] != "error" || runs[3]["excess_pct"] != "100" || runs[4]["status"] != "infeasible" {
		t.Errorf("got %v", runs)
	}
	page := readFile(t, filepath.Join(folder, "report.html"))
	wantText(t, page, "<td>=1&#43;1,&#34;&lt;b&gt;&#34;</td>", `class="failed"`, `class="fastest"`, "unproved, &#43;100%", "does not solve",
		`<th scope="row">native</th>`, "repeats 2", "cores, ")
	if strings.Count(page, `src="data:image/svg`) != strings.Count(page, "src=") || strings.Contains(page, "href") || !strings.Contains(page, "<img") {
		t.Errorf("the page has no plot, or needs another file:\n%.5000s", page)
	}
}

func TestBenchPassesOnTheSolverFlags(t *testing.T) {
	got := execute(t, exitOK, "", "bench", "--suite", "random", "-n", "6", "--count", "1", "-m", "cccp", "--steps", "1", "--start", "random", "--csv")
	if runs := parseCSV(t, got.stdout); len(runs) != 1 || runs[0]["stop"] != "iteration_limit" || runs[0]["lower_bound"] != "" {
		t.Errorf("got %v", runs)
	}
}

func TestBenchPaperSuite(t *testing.T) {
	backendtest.Require(t, highs.Backend{})
	folder := t.TempDir()
	execute(t, exitOK, "", "bench", "--suite", "paper", "-n", "4,6", "--count", "2", "-o", folder)
	for name, rows := range map[string]int{"runs": 84, "summary": 7, "largest": 21, "t-tests": 6, "table1": 6} {
		for _, row := range parseCSV(t, readFile(t, filepath.Join(folder, name+".csv"))) {
			rows--
			if row["error"] != "" || row["paper_variables"] != row["columns"] && name == "table1" {
				t.Errorf("%s has the row %v", name, row)
			}
		}
		if rows != 0 {
			t.Errorf("%s lacks %d rows", name, rows)
		}
	}
	for _, name := range []string{"scaling", "profile", "figure2", "figure3"} {
		text := readFile(t, filepath.Join(folder, name+".svg"))
		if err := xml.Unmarshal([]byte(text), new(struct{})); err != nil || !strings.Contains(text, "cccp") {
			t.Errorf("%s does not show cccp, or is no XML: %v", name, err)
		}
	}
}

func TestBenchAndExportUsage(t *testing.T) {
	for line, want := range map[string]string{
		"bench --suite cubic":                 "quadratic",
		"bench --suite paper -m exact,magic":  "cccp",
		"bench --suite paper " + frames:       "not both",
		"bench --nodes 5 " + frames:           "need --suite",
		"export " + frames:                    "--id",
		"export -m cccp " + frames:            "lp-star",
		"export -o " + frames + " " + frames:  "is an input",
		"solve -m qp -b lpsolve " + frames:    "use native or highs",
		"solve -m cccp --start far " + frames: "random",
	} {
		wantText(t, execute(t, exitUsage, "", strings.Fields(line)...).stderr, want)
	}
}

func TestExportAndTrace(t *testing.T) {
	problem := execute(t, exitOK, "", "generate", "random", "-n", "4").stdout
	path := filepath.Join(t.TempDir(), "problem.LP")
	execute(t, exitOK, problem, "export", "-m", "qp", "-o", path)
	wantText(t, readFile(t, path), "Minimize", "z_0_1^2", "offset = 1")
	wantText(t, execute(t, exitOK, "", "export", frames, "--id", "two-talkers").stdout, "INTORG", "mu_1_1")
	wantText(t, execute(t, exitFailed, problem, "export", "--memory-limit", "1kB").stderr, "too large")
	wantText(t, execute(t, exitOK, problem, "solve", "-m", "cccp", "--trace").stderr, "step 0 objective", "step 1 objective")
}

func solversOf(t *testing.T, input string, args ...string) string {
	t.Helper()
	var solvers []string
	for _, run := range parseCSV(t, execute(t, exitOK, input, append([]string{"bench", "--csv"}, args...)...).stdout) {
		if run["status"] == "error" {
			t.Errorf("%s failed: %s", run["solver"], run["error"])
		}
		if !slices.Contains(solvers, run["solver"]) {
			solvers = append(solvers, run["solver"])
		}
	}
	return strings.Join(solvers, " ")
}

func TestBenchChoosesMethodsByTheKindOfProblem(t *testing.T) {
	backendtest.Require(t, highs.Backend{})
	const fixed = `{"unary":[[0,1],[1,0]],"pairs":[{"i":0,"j":1,"fixed":true,"cost":[[-3,0],[0,0]]}]}` + "\n"
	const optional = `{"unary":[[0,1],[1,0]],"max_degree":1,"pairs":[{"i":0,"j":1,"cost":[[-3,0],[0,0]]}]}`
	wantText(t, solversOf(t, fixed), "exact trws dd bp lp-local")
	wantText(t, solversOf(t, fixed+optional), "exact lp-w lp-w-bb lp-m qp cccp alternate")
}

func TestBenchComparesVariantsOfABackend(t *testing.T) {
	backendtest.Require(t, highs.Backend{})
	suite := strings.Fields("--suite random -n 6 --count 1 -m")
	got := solversOf(t, "", append(suite, "dual,lp-m", "-b", "highs,HiGHS:solver=ipm:presolve=on", "--backend-option", "threads=1")...)
	if got != "dual lp-m/highs lp-m/highs:presolve=on:solver=ipm" {
		t.Errorf("the solvers are %s", got)
	}
	args := append([]string{"bench", "--csv"}, append(suite, "lp-m", "-b", "highs,highs:simplex_iteration_limit=999", "--backend-option", "simplex_iteration_limit=1")...)
	if runs := parseCSV(t, execute(t, exitOK, "", args...).stdout); runs[0]["stop"] != "iteration_limit" || runs[1]["stop"] != "converged" {
		t.Errorf("got %v", runs)
	}
}

func TestBackendOptionsAndLog(t *testing.T) {
	backendtest.Require(t, highs.Backend{})
	got := execute(t, exitOK, "", "solve", frames, "-j", "1", "-m", "lp-m", "--backend-option", "solver=ipm", "--backend-option", "threads=2", "--backend-log", "--json")
	if wantText(t, got.stderr, "IPX"); strings.Contains(got.stdout, "IPX") {
		t.Errorf("the log is among the results:\n%s", got.stdout)
	}
	for line, want := range map[string]string{
		"solve --backend-option slover=ipm":           "the nearest is solver",
		"solve --backend-option ipm":                  "NAME=VALUE",
		"solve -m dual --backend-option solver=ipm":   "--backend-option needs",
		"solve -b lpsolve --backend-option solver=ip": "its options are",
		"bench -m lp-m -b highs:solver=magic":         `does not take "magic"`,
		"bench -m lp-m -b highs:ipm":                  "highs:solver=ipm",
		"bench -m lp-m --backend-log":                 "use solve",
	} {
		wantText(t, execute(t, exitUsage, "", append(strings.Fields(line), frames)...).stderr, want)
	}
}

func TestExportOfHugeCosts(t *testing.T) {
	const pair = `"max_degree":1,"pairs":[{"i":0,"j":1,"cost":[[0,-3],[-1,0]]}]}`
	got := execute(t, exitOK, `{"unary":[[0,1],[0,1e30]],`+pair, "export", "--format", "lp").stdout
	if wantText(t, got, "0 <= mu_1_1 <= 0", "z_0_1"); strings.Contains(got, "e+") {
		t.Errorf("a huge cost is left in\n%s", got)
	}
	const constant = `{"unary":[[0,1],[1e9,1000000002]],` + pair
	wantText(t, execute(t, exitFailed, constant, "export").stderr, "right optimum", "--normalise")
	wantText(t, execute(t, exitOK, constant, "export", "--normalise", "--format", "lp").stdout, "+ 0 offset")
}
