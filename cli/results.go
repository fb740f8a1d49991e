package cli

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"regexp"

	"mrfopt/internal/analysis/score"
	"mrfopt/internal/exchange/files"
	"mrfopt/mrf"
	"mrfopt/mrf/mrfjson"
	"mrfopt/mrf/npz"
	"mrfopt/mrf/uai"
)

// uaiSolution matches the first word of a UAI solution.
var uaiSolution = regexp.MustCompile(`(?i)\A(\x{feff})?\s*(MPE|MAP)\s`)

// solverSolution matches the start of a text that is not JSON, as the solution files of other solvers are.
var solverSolution = regexp.MustCompile(`\A(\x{feff})?\s*[\w#<]`)

// resultFile is a file of answers from any source, which are matched to problems.
type resultFile struct {
	input
	// results is nil until the file has been read. withID lists the places of those with each id, in order.
	results []mrf.Result
	withID  map[string][]int
}

// load reads the results for the problems of in. An archive of labels alone is a batch unless it is the image of p,
// which is one of those problems.
func (f *resultFile) load(in *inputs, p *mrf.Problem) error {
	var results []mrf.Result
	err := f.use(in.ctx, func(r io.Reader) (err error) {
		results, err = f.read(r, len(p.Shape) == 0 || in.batched.Load())
		return err
	})
	if err != nil {
		return err
	}
	if len(results) == 0 {
		return fmt.Errorf("%s: there are no results in it", f.name())
	}
	f.results, f.withID = results, map[string][]int{}
	for k := range results {
		f.withID[results[k].ID] = append(f.withID[results[k].ID], k)
	}
	return nil
}

// read tells JSON, NumPy, UAI and the files of other solvers apart by their content.
func (f *resultFile) read(opened io.Reader, batched bool) (results []mrf.Result, err error) {
	r := bufio.NewReader(opened)
	start, _ := r.Peek(64) // A reader meets any error again.
	switch {
	case isNumPy(start) || files.Ext(f.path) == ".npz":
		archive, size, err := randomAccess(r, files.Regular(opened), f.name())
		if err != nil {
			return nil, err
		}
		return npz.ReadResults(archive, size, f.name(), batched)
	case uaiSolution.Match(start):
		result, err := uai.ReadSolution(r, f.name())
		return []mrf.Result{result}, err
	case solverSolution.Match(start):
		result, err := score.ReadSolverFile(r)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", f.name(), err)
		}
		return []mrf.Result{result}, nil
	}
	err = mrfjson.NewResultReader(r, f.name()).Each(func(result mrf.Result) bool {
		result.MinMarginals, result.EdgeMarginals, result.Alternatives = nil, nil, nil // They are large, and not needed.
		results = append(results, result)
		return true
	})
	return results, err
}

// byPlace reports whether no result has an id.
func (f *resultFile) byPlace() bool { return len(f.withID[""]) == len(f.results) }

// match returns the result for the problem with the given place and id, or nil. It is the one at that place, unless
// that has another id, and otherwise the first with this one.
func (f *resultFile) match(place int, id string) *mrf.Result {
	switch {
	case place < len(f.results) && (f.results[place].ID == id || f.byPlace()):
		return &f.results[place]
	case id != "" && len(f.withID[id]) > 0:
		return &f.results[f.withID[id][0]]
	}
	return nil
}

func isNumPy(start []byte) bool {
	return bytes.HasPrefix(start, []byte("PK\x03\x04")) || bytes.HasPrefix(start, []byte("\x93NUMPY"))
}
