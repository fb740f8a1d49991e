package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/cespare/xxhash/v2"
	"github.com/spf13/cobra"

	"mrfopt/batch"
	"mrfopt/internal/exchange/files"
	"mrfopt/mrf"
	"mrfopt/mrf/uai"
)

const evidenceFlag, noEvidence = "evidence", "none"

func addEvidenceFlag(cmd *cobra.Command) {
	cmd.Flags().String(evidenceFlag, "", "read the evidence of UAI models from this `file`, or \"none\" (default NAME.uai.evid)")
}

func (in *inputs) readUAI(r io.Reader, path string) batch.Source {
	return func(yield func(batch.Item, error) bool) {
		digest := xxhash.New()
		p, err := files.Await(in.ctx, func() (*mrf.Problem, error) { return uai.Read(io.TeeReader(r, digest), path, uai.ScaleOf(path)) })
		if err == nil && in.evidenceOf(path) != "" {
			err = in.observe(p, in.evidenceOf(path), digest)
		}
		if err == nil { // as the other readers do
			err = p.Validate()
		}
		if err != nil {
			yield(batch.Item{}, &files.ProblemError{ID: filepath.Base(path), Err: err})
			return
		}
		p.ID = filepath.Base(path)
		fmt.Fprint(digest, p.ID) // The name also says whether the numbers are logarithms.
		yield(batch.Decoded(p, digest.Sum64()), nil)
	}
}

// unobserved returns the problems of an input that is no UAI model, unless it was meant to get evidence.
func (in *inputs) unobserved(name string, problems batch.Source) batch.Source {
	if in.evidence == "" || in.evidence == noEvidence {
		return problems
	}
	return func(yield func(batch.Item, error) bool) {
		yield(batch.Item{}, fmt.Errorf("%s: it is no UAI model, so evidence does not apply; forbid labels in unary instead", name))
	}
}

// evidenceOf returns the evidence file of a model, or "".
func (in *inputs) evidenceOf(model string) string {
	switch in.evidence {
	case "":
		return uai.FindEvidence(model)
	case noEvidence:
		return ""
	}
	return in.evidence
}

// withEvidence returns the inputs, followed by the evidence files that exist.
func (in *inputs) withEvidence() []input {
	all := slices.Clone(in.list)
	for _, model := range in.list {
		path := in.evidenceOf(model.path)
		if info, err := os.Stat(path); err == nil {
			all = append(all, input{path: path, info: info})
		}
	}
	return all
}

// observe applies the evidence in a file to p, and adds its text to digest.
func (in *inputs) observe(p *mrf.Problem, path string, digest io.Writer) error {
	return files.Read(in.ctx, path, func(r io.Reader) error {
		observed, err := uai.Observe(p, io.TeeReader(r, digest), path)
		if err == nil {
			in.note(fmt.Sprintf("mrfopt: using the evidence in %s: %d of %d variables observed", printable(path), observed, len(p.Unary)))
		}
		return err
	})
}
