//go:build unix

package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// recipe runs the scripts of examples/slurm with no Slurm, on three shards.
type recipe struct {
	*testing.T
	folder string
}

func newRecipe(t *testing.T) recipe {
	r := recipe{t, t.TempDir()}
	self, err := os.Executable()
	if err == nil {
		err = os.Symlink(self, r.path("mrfopt"))
	}
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func (r recipe) path(name string) string { return filepath.Join(r.folder, name) }

// script wants the script to fail with the complaint, or to succeed if that is empty.
func (r recipe) script(complaint string, task int, name string, args ...string) {
	r.Helper()
	cmd := exec.CommandContext(r.Context(), "../examples/slurm/"+name, args...)
	cmd.Env = append(os.Environ(), "PATH="+r.folder+":"+os.Getenv("PATH"), fmt.Sprint("SLURM_ARRAY_TASK_ID=", task))
	output, err := cmd.CombinedOutput()
	if (err == nil) != (complaint == "") || !strings.Contains(string(output), complaint) {
		r.Fatalf("%s %v ended with %v, want %q:\n%s", name, args, err, complaint, output)
	}
}

func (r recipe) solve(complaint string, task int, input string, flags ...string) {
	r.Helper()
	r.script(complaint, task, "solve.sh", append([]string{input, r.path("parts"), "3"}, flags...)...)
}

func (r recipe) merge(complaint string) {
	r.Helper()
	r.script(complaint, 0, "merge.sh", r.path("parts"), "3", r.path("out.jsonl"))
}

func TestTheSlurmRecipeFinishesARestoredInput(t *testing.T) {
	r := newRecipe(t)
	input := r.path("in.jsonl.gz")
	execute(t, exitOK, "", "generate", "-n", "6", "--count", "40", "-o", input)
	whole := readFile(t, input)
	writeFile(t, input, whole[:len(whole)*3/4])
	for task := 1; task <= 3; task++ {
		r.solve("unfinished", task, input)
	}
	r.merge("shard 1 is unfinished")
	writeFile(t, input, whole)
	for task := 1; task <= 3; task++ {
		r.solve("", task, input)
	}
	r.merge("")
	got, want := parseResults(t, readFile(t, r.path("out.jsonl"))), parseResults(t, execute(t, exitOK, "", "solve", "--json", input).stdout)
	if len(got) != len(want) {
		t.Fatalf("%d results of %d", len(got), len(want))
	}
	for k := range want {
		if got[k].ID != want[k].ID || got[k].Energy != want[k].Energy {
			t.Errorf("got %+v, want %+v", got[k], want[k])
		}
	}
}

func TestTheSlurmRecipeMergesOneWholeBatch(t *testing.T) {
	r := newRecipe(t)
	input := writeFile(t, r.path("in.jsonl"), "{\"unary\":[[]]}\n"+threeProblems) // A bad problem has a result too.
	other := writeFile(t, r.path("other.jsonl"), threeProblems)
	for task := 1; task <= 3; task++ {
		r.solve("", task, input)
	}
	r.merge("")

	r.solve("other inputs", 2, other)
	r.merge("shard 2 is unfinished")
	r.solve("time limit", 2, input, "-t", "5")
	r.solve("no such file", 2, r.path("missing.jsonl"))
	r.merge("shard 2 is unfinished")
	r.solve("", 2, other, "--restart")
	r.merge("different inputs")

	r.solve("", 2, input, "--restart")
	writeFile(t, r.path("parts/3-of-3.jsonl"), "")
	r.merge("no longer has")
	r.solve("", 3, input)
	r.merge("")
	if results := parseResults(t, readFile(t, r.path("out.jsonl"))); len(results) != 4 {
		t.Errorf("got %v", results)
	}
}
