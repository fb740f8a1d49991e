package bench

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"fmt"
	"io"
	"math"
	"os/exec"
	"slices"
	"strings"
	"time"

	"mrfopt/backend"
	"mrfopt/infer"
	"mrfopt/mrf"
	"mrfopt/mrf/mrfjson"
)

// Measurement is a result, without its labels and edges, and what it cost. Times are medians over the repeats.
type Measurement struct {
	mrf.Result
	CPU time.Duration
	// PeakBytes is the most memory that the process or a solver's program has had resident, libraries' heaps included, or 0 if unknown.
	PeakBytes int64
}

// Failure returns the measurement of a run that gave no result.
func Failure(cause error) Measurement {
	return Measurement{Result: mrf.Result{
		Status: mrf.Failed, Stop: mrf.Errored, Error: cause.Error(), Energy: math.Inf(1), LowerBound: math.Inf(-1), Gap: math.Inf(1),
	}}
}

// Measure solves p in this process, at least once and up to repeats times. A failure or the time limit ends the
// repeats. Loading the libraries is not timed. CPU and PeakBytes are the whole process's, so it should do nothing else.
func Measure(ctx context.Context, p *mrf.Problem, settings infer.Settings, repeats int) Measurement {
	for _, candidate := range slices.Concat(settings.Candidates, infer.Backends()) {
		if _, err := cmp.Or(settings.Backend, candidate).Load(); err == nil && candidate.Classes().Has(backend.LP) {
			break // The others would only add to the memory.
		}
	}
	if err := settings.Check(); err != nil {
		return Failure(err)
	}
	var m Measurement
	var elapsed, cpu []time.Duration
	for len(cpu) == 0 || len(cpu) < repeats && m.Status != mrf.Failed && m.Stop != mrf.TimeLimit && ctx.Err() == nil {
		before, _ := usage()
		m.Result, _ = infer.Solve(ctx, p, settings) // The result holds the error.
		after, peak := usage()
		elapsed, cpu = append(elapsed, m.Elapsed), append(cpu, after-before)
		m.PeakBytes = cmp.Or(m.PeakBytes, peak)
	}
	m.Labels, m.Edges, m.Elapsed, m.CPU = nil, nil, median(elapsed), median(cpu)
	return m
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return (times[(len(times)-1)/2] + times[len(times)/2]) / 2
}

// Isolated returns a runner that gives each run a process, so that its memory is its own and a crash or a hang costs
// only that run. The command must call Serve on its standard input and on its standard output, and end with ctx.
func Isolated(command func(context.Context, Solver) *exec.Cmd, patience time.Duration) Runner {
	return func(ctx context.Context, p *mrf.Problem, solver Solver) Measurement {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		var input, output, messages bytes.Buffer
		if err := mrfjson.Write(&input, p); err != nil {
			return Failure(err)
		}
		cmd := command(ctx, solver)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = &input, &output, &messages
		err := cmd.Run()
		if ctx.Err() != nil {
			return Failure(fmt.Errorf("it was killed, with no result within %v", patience))
		}
		if err != nil {
			first, _, _ := strings.Cut(messages.String(), "\n")
			return Failure(fmt.Errorf("its process failed (%w): %s", err, first))
		}
		var m Measurement
		_, reply, _ := bytes.Cut(output.Bytes(), []byte(replyMark))
		if err := gob.NewDecoder(bytes.NewReader(reply)).Decode(&m); err != nil {
			return Failure(fmt.Errorf("its process gave no result: %w", err))
		}
		return m
	}
}

// replyMark parts the reply from anything that a library has printed.
const replyMark = "\x00measurement\x00"

// Serve is the other end of Isolated: it reads a problem, and writes what measure makes of it.
func Serve(r io.Reader, w io.Writer, measure func(*mrf.Problem) Measurement) error {
	p, err := mrfjson.NewReader(r, "the problem").Next()
	if err != nil {
		return err
	}
	reply := bytes.NewBufferString(replyMark)
	if err := gob.NewEncoder(reply).Encode(measure(p)); err != nil {
		return err
	}
	_, err = reply.WriteTo(w)
	return err
}
