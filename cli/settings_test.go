package cli

import (
	"regexp"
	"strings"
	"testing"
)

func TestOptionsThatNoMethodTakesAreRefused(t *testing.T) {
	for line, want := range map[string]string{
		"solve --steps 50":                                 "--steps needs the method lp-w-bb or cccp",
		"solve -m exact --literal":                         "--literal needs",
		"solve -m lp-m --start qp":                         "--start needs",
		"solve -m qp --trace":                              "--trace needs",
		"solve -m trws --slaves trees":                     "--slaves needs the method dd",
		"solve -m cccp --start-seed 2":                     "needs the start random",
		"solve -b native":                                  "use highs, scip or lpsolve",
		"export -m qp --literal":                           "--literal needs",
		"draw --start-seed 0":                              "--start-seed needs",
		"predict m d --slaves cycles":                      "--slaves needs",
		"train d -o m --steps 3":                           "--steps needs",
		"train d --compare --methods qp --steps 3":         "--steps needs",
		"train d -o m --trainer inference --slaves cycles": "--slaves needs",
		"bench -m exact,qp --literal":                      "--literal needs",
		"bench -m exact,cccp --start far":                  "expected one of qp",
		"bench -m cccp --trace":                            "--trace",
	} {
		wantText(t, execute(t, exitUsage, "", strings.Fields(line)...).stderr, want)
	}
}

func TestEachOfSeveralMethodsGetsItsOwnOptions(t *testing.T) {
	got := execute(t, exitOK, "", strings.Fields("bench --suite potts -n 4 --count 1 -m dual,cccp --steps 1 --csv")...).stdout
	if strings.Contains(got, "--steps") || strings.Count(got, "\n") < 3 {
		t.Errorf("got %s", got)
	}
}

func TestHelpGroupsOptionsByMethod(t *testing.T) {
	help := execute(t, exitOK, "", "solve", "--help").stdout
	for _, group := range []string{`dd:\n +--slaves`, `cccp:\n +--start .*\n +--start-seed .*\n +--trace`, `milp, lp-w, lp-m, lp-w-bb:\n +--literal`} {
		if !regexp.MustCompile(`(?s)--jobs.*Flags of --method ` + group).MatchString(help) {
			t.Errorf("no group %s in\n%s", group, help)
		}
	}
}

func TestVerboseLogsEachProblemUnderItsName(t *testing.T) {
	const problem = `"max_degree":1,"unary":[[0,1],[1,0]],"pairs":[{"i":0,"j":1,"cost":[[-2,0],[0,-1]]}]}`
	got := execute(t, exitOK, `{"id":"a",`+problem+"\n{"+problem, "solve", "--verbose", "--json")
	wantText(t, got.stderr, `"a" `, `"problem 2" `, "energy")
	if results := parseResults(t, got.stdout); len(results) != 2 || results[1].ID != "" {
		t.Errorf("got %+v", results)
	}
}

func TestAMessageErasesTheProgressLine(t *testing.T) {
	var screen strings.Builder
	line := &progressLine{out: &screen, width: 80}
	line.show("50%")
	if _, err := line.Write([]byte("log\n")); err != nil {
		t.Fatal(err)
	}
	line.clear()
	if got := screen.String(); got != "\r50%\x1b[K\r\x1b[Klog\n" {
		t.Errorf("got %q", got)
	}
}
