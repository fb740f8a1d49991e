package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/cespare/xxhash/v2"
	"github.com/spf13/cobra"

	"mrfopt/batch"
	"mrfopt/internal/files"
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
		p, err := uai.Read(io.TeeReader(r, digest), path, uai.ScaleOf(path))
		if evidence := in.evidenceOf(path); err == nil && evidence != "" {
			err = in.observe(p, evidence, digest)
		}
		if err != nil {
			yield(nil, err)
			return
		}
		p.ID = filepath.Base(path)
		yield(batch.Decoded(p, digest.Sum64()), nil)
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

// evidenceInfos describes the evidence files that exist.
func (in *inputs) evidenceInfos() (infos []fs.FileInfo) {
	for _, path := range in.paths {
		if info, err := os.Stat(in.evidenceOf(path)); err == nil {
			infos = append(infos, info)
		}
	}
	return infos
}

func (in *inputs) observe(p *mrf.Problem, path string, digest io.Writer) error {
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("%s: %w", path, files.Cause(err))
	}
	defer func() { _ = file.Close() }() // it was only read
	observed, err := uai.Observe(p, io.TeeReader(file, digest), path)
	if err == nil {
		in.note(fmt.Sprintf("mrfopt: using the evidence in %s: %d of %d variables observed", printable(path), observed, len(p.Unary)))
	}
	return err
}

// solutionFile is the UAI solution that --solution asks for.
type solutionFile struct {
	path     string
	problems int
	labels   []int
}

func (s *solutionFile) check(in *inputs, output string) error {
	switch {
	case s.path == "":
		return nil
	case len(in.paths) > 1:
		return usage(errors.New("--solution takes one problem; name one file"))
	case filepath.Clean(s.path) == filepath.Clean(output):
		return usage(errors.New("--solution and -o name the same file"))
	}
	return in.protect(s.path)
}

func (s *solutionFile) observe(o *batch.Outcome) {
	s.problems, s.labels = s.problems+1, o.Result.Labels
}

func (s *solutionFile) write(cmd *cobra.Command) error {
	switch {
	case s.path == "":
		return nil
	case s.problems > 1:
		return fmt.Errorf("%s is not written: it holds one solution, and there are %d problems", s.path, s.problems)
	case s.labels == nil:
		cmd.PrintErrf("mrfopt: %s is not written: there is no answer\n", s.path)
		return nil
	}
	return writeOutput(cmd, s.path, func(w io.Writer) error { return uai.WriteSolution(w, s.labels) })
}
