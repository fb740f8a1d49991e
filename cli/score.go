package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"mrfopt/internal/analysis/score"
	"mrfopt/internal/exchange/files"
	"mrfopt/mrf"
)

func scoreCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "score PROBLEMS RESULTS",
		Short: "Check answers from any source, and give their energies",
		Long: `Check each answer against its problem, and compute its energy. An answer needs only
labels, and edges if it has any. An energy or a lower bound that it states is
checked too; a claim that it is optimal is not.

RESULTS is JSON lines, an .npz archive, a UAI solution, or another solver's solution
of an export. Results are matched to problems by id, or by place if they have none.
Either file may be - for standard input. The exit code is 1 if an answer is
invalid or missing.`,
		Example: `  mrfopt score frames.jsonl results.jsonl
  mrfopt score image.npz labels.npz --json
  echo '{"labels": [0, 1, 1], "edges": [[1, 2]]}' | mrfopt score problem.json -`,
		Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, paths []string) error {
			if paths[0] == standardStream && paths[1] == standardStream {
				return usage(errors.New("only one of the two files can be standard input"))
			}
			in, err := findInputs(cmd, paths)
			if err != nil {
				return err
			}
			s := scorer{in: in, file: resultFile{input: in.list[1]}, asJSON: asJSON}
			in.list = in.list[:1]
			if err := writeOutput(cmd, standardStream, s.run); err != nil {
				return err
			}
			if s.faults > 0 {
				return fmt.Errorf("%d of %d answers are invalid or missing", s.faults, s.count)
			}
			return s.checkAllUsed()
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "write a line of JSON for each problem")
	addEvidenceFlag(cmd)
	return cmd
}

// verdict is a line of `mrfopt score --json`.
type verdict struct {
	ID json.RawMessage `json:"id"`
	// Verdict is "valid", "invalid", "missing" if there is no result, or "none" if that claims no answer.
	Verdict string   `json:"verdict"`
	Energy  *float64 `json:"energy"`
	Error   string   `json:"error,omitempty"`
}

// scorer judges the result of each problem. A result serves only one, and is then taken off file.withID.
type scorer struct {
	in              *inputs
	file            resultFile
	asJSON, byPlace bool
	count, faults   int
}

func (s *scorer) run(w io.Writer) error {
	for p, err := range s.in.decoded {
		if err == nil && s.count == 0 {
			err = s.file.load(s.in, p)
			s.byPlace = s.file.byPlace()
		}
		if err != nil {
			return err
		}
		s.count++
		if err := s.write(w, p, s.judge(p)); err != nil {
			return err
		}
	}
	return nil
}

func (s *scorer) judge(p *mrf.Problem) verdict {
	id := p.ID
	if s.byPlace {
		id = ""
	}
	unused := s.file.withID[id]
	if len(unused) == 0 {
		s.faults++
		if id == "" {
			return verdict{Verdict: "missing", Error: s.file.name() + " has no more results without an id"}
		}
		return verdict{Verdict: "missing", Error: s.file.name() + " has no result with this id"}
	}
	result := &s.file.results[unused[0]]
	s.file.withID[id] = unused[1:]
	if slices.Contains([]mrf.Status{mrf.Infeasible, mrf.Unknown, mrf.Failed}, result.Status) && result.Labels == nil {
		return verdict{Verdict: "none", Error: fmt.Sprintf("the status is %s", result.Status)}
	}
	_, energy, err := score.Check(p, result)
	v := verdict{Verdict: "valid"}
	if !math.IsInf(energy, 1) {
		v.Energy = new(energy + 0) // adding zero turns −0 into 0
	}
	if err != nil {
		s.faults++
		v.Verdict, v.Error = "invalid", err.Error()
	}
	return v
}

func (s *scorer) write(w io.Writer, p *mrf.Problem, v verdict) (err error) {
	if s.asJSON {
		v.ID = files.JSONID(p.ID, p.NumericID)
		return json.NewEncoder(w).Encode(v)
	}
	line := cmp.Or(p.ID, fmt.Sprint("problem ", s.count)) + ": " + v.Verdict
	if v.Error != "" {
		line += ": " + v.Error
	} else {
		line += ", energy " + costText(*v.Energy)
	}
	_, err = fmt.Fprintln(w, printable(line))
	return err
}

// checkAllUsed finds results that are left over after matching by place, which then has probably gone wrong.
func (s *scorer) checkAllUsed() error {
	left := len(s.file.withID[""])
	if s.byPlace && left > 0 {
		return fmt.Errorf("%s has %d results for %d problems, and no ids to match them by", s.file.name(), s.count+left, s.count)
	}
	return nil
}
