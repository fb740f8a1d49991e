package cli

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/dustin/go-humanize"

	"mrfopt/backend/backendtest"
	"mrfopt/backend/highs"
	"mrfopt/internal/mrftest"
	"mrfopt/mrf/mrfjson"
)

// needOf returns the amount that the refusal of a solve under a tiny limit names.
func needOf(t *testing.T, problem string, flags ...string) string {
	t.Helper()
	got := execute(t, exitFailed, problem, append([]string{"solve", "--memory-limit", "1MB"}, flags...)...)
	need := regexp.MustCompile(`needs about (.*B), and the memory limit is 1.0 MB`).FindStringSubmatch(got.stderr)
	if need == nil {
		t.Fatalf("the refusal is %q", got.stderr)
	}
	return need[1]
}

func TestARefusalNamesTheMemoryToAFactorOfTwo(t *testing.T) {
	backendtest.Require(t, highs.Backend{})
	var image strings.Builder
	if err := mrfjson.Write(&image, mrftest.Image(250, 250, mrftest.DistanceTable(16, 1, 1), func(*rand.Rand) float64 { return 0.1 })); err != nil {
		t.Fatal(err)
	}
	generated := func(line string) string { return execute(t, exitOK, "", strings.Fields("generate "+line)...).stdout }
	for method, problem := range map[string]string{
		"auto": image.String(), "trws": image.String(), "expansion": image.String(),
		"exact": generated("tracks -n 20000 -c 2"), "dual": generated("crowd -n 6000"), "milp": generated("tracks -n 600"), "lp-m": generated("crowd -n 300"),
	} {
		need := needOf(t, problem, "-m", method)
		run := parseCSV(t, execute(t, exitOK, problem, "bench", "--csv", "-m", method, "--gap", "5%", "--memory-limit", need).stdout)[0]
		const programMB = 25
		bytes, _ := humanize.ParseBytes(need)
		peak, _ := strconv.ParseFloat(run["peak_mb"], 64)
		if ratio := peak / (programMB + float64(bytes)/1e6); ratio < 0.5 || ratio > 2 {
			t.Errorf("%s needs %s, and took %v MB; error %q", method, need, peak, run["error"])
		}
	}
}

// underUlimit runs a command line with the given kilobytes of data, and returns its exit code and all its output.
func underUlimit(t *testing.T, kilobytes int, line string) (int, string) {
	t.Helper()
	r := newRecipe(t)
	cmd := exec.CommandContext(t.Context(), "bash", "-c", fmt.Sprintf("ulimit -d %d; %s", kilobytes, line))
	cmd.Env = append(os.Environ(), "PATH="+r.folder+":"+os.Getenv("PATH"), "GOMAXPROCS=2")
	output, _ := cmd.CombinedOutput()
	return cmd.ProcessState.ExitCode(), string(output)
}

func TestUnderUlimit(t *testing.T) {
	const kilobytes = 400_000
	for _, c := range []struct {
		line string
		code int
		want string
	}{
		{"mrfopt generate potts -n 4 | mrfopt solve --json", exitOK, `"optimal"`},
		{"mrfopt solve --no-such-flag 2>&1 | head -1; exit ${PIPESTATUS[0]}", exitUsage, "unknown flag"},
		{"mrfopt generate potts -n 150 -c 20 | mrfopt solve -m lp-w --literal >/dev/null", exitFailed, "the memory limit is 328 MB"},
		{"mrfopt generate potts -n 6000 >/dev/null", exitFailed, "out of memory"},
	} {
		code, output := underUlimit(t, kilobytes, c.line)
		if code != c.code || !strings.Contains(output, c.want) || strings.Count(output, "\n") != 1 {
			t.Errorf("%s gave the code %d and\n%s", c.line, code, output)
		}
	}
}
