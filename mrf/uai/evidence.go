package uai

import (
	"io"
	"math"
	"os"
	"slices"

	"mrfopt/internal/exchange/files"
	"mrfopt/mrf"
)

// FindEvidence returns the evidence file that lies beside a model, or "". For NAME.uai or NAME.uai.gz that is
// NAME.uai.evid, which may be compressed too.
func FindEvidence(model string) string {
	names := []string{model + ".evid", model + ".EVID", model + ".evid.gz"}
	if files.Compressed(model) {
		plain := model[:len(model)-len(".gz")]
		names = append(names, plain+".evid", plain+".EVID", plain+".evid.gz")
	}
	for _, name := range names {
		if _, err := os.Lstat(name); err == nil {
			return name
		}
	}
	return ""
}

// Observe reads evidence, forbids every other label of the observed nodes of p, and returns their number.
// The file has a count and that many pairs of variable and value; the older layout puts a sample count of 1 first.
// After an error p is unchanged.
func Observe(p *mrf.Problem, r io.Reader, name string) (int, error) {
	t, err := readTokens(r, name)
	if err != nil {
		return 0, err
	}
	numbers := t.skip(math.MaxInt)
	t.at = 0
	if numbers == 0 {
		return 0, nil
	}
	first := t.whole(0, math.MaxInt32, "the number of observed variables", 0)
	count, left := first, numbers-1
	if first == 1 && numbers%2 == 0 {
		count, left = t.whole(0, math.MaxInt32, "the number of observed variables", 0), numbers-2
	}
	if left != 2*count {
		t.fail("%d observed variables need %d more numbers, but there are %d: the file is cut off, or has several samples",
			count, 2*count, left)
	}
	if count > 0 && len(p.Unary) == 0 {
		t.fail("the model has no variables to observe")
	}
	observed := map[int]int{}
	for k := 0; k < count && t.err == nil; k++ {
		i := t.whole(0, len(p.Unary)-1, "the variable of observation %d", k)
		a := t.whole(0, len(p.Unary[i])-1, "the value of variable %d", i)
		if earlier, seen := observed[i]; seen && earlier != a {
			t.fail("variable %d is observed as both %d and %d", i, earlier, a)
		}
		observed[i] = a
	}
	if t.err != nil {
		return 0, t.err
	}
	for i, a := range observed {
		costs := slices.Repeat([]float64{math.Inf(1)}, len(p.Unary[i])) // nodes may share their costs
		costs[a], p.Unary[i] = p.Unary[i][a], costs
	}
	return len(observed), nil
}
