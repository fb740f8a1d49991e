package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"time"

	"github.com/spf13/cobra"

	"mrfopt/backend/driver"
	"mrfopt/batch"
	"mrfopt/infer"
	"mrfopt/internal/arrayform"
	"mrfopt/internal/files"
	"mrfopt/internal/score"
	"mrfopt/internal/wire"
	"mrfopt/mrf"
)

func serveCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "serve",
		Short:  "Answer the Python package's requests on standard input, until that ends",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, cancel := context.WithCancel(cmd.Context())
			defer cancel()
			go cancelWithParent(ctx, cancel)
			_, err := files.Await(ctx, func() (struct{}, error) { return struct{}{}, (&server{cmd: cmd}).serve() })
			if ctx.Err() != nil {
				return exitError{code: exitInterrupted}
			}
			return err
		},
	}
}

// cancelWithParent ends a solve whose client was killed. An idle worker notices at once, as its input ends.
func cancelWithParent(ctx context.Context, cancel context.CancelFunc) {
	for parent := os.Getppid(); os.Getppid() == parent && ctx.Err() == nil; {
		time.Sleep(time.Second / 5)
	}
	cancel()
}

// server answers the requests of package wire, one at a time.
type server struct {
	cmd     *cobra.Command
	options optionParser
}

// call is a request being answered.
type call struct {
	*wire.Request
	cmd     *cobra.Command
	options *callOptions
	reply   wire.Reply
	// count is the number of problems, once source has found it. It stays 0 for a file.
	count int
}

// calls maps the name of each call to what answers it.
var calls = map[string]func(*call) error{
	"solve": (*call).solve, "solve_batch": (*call).solveBatch, "score": (*call).score, "read": (*call).read, "backends": (*call).backends,
}

func (s *server) serve() error {
	requests := wire.NewReader(s.cmd.InOrStdin())
	for {
		request, err := requests.Next()
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil
		}
		if err != nil {
			return err
		}
		c := call{Request: request, cmd: s.cmd}
		fault := s.answer(&c)
		c.reply.Last = driver.Busy()
		if err := c.reply.Send(s.cmd.OutOrStdout(), fault); err != nil {
			return err
		}
	}
}

func (s *server) answer(c *call) (err error) {
	if c.Fault != nil {
		return c.Fault
	}
	answer, known := calls[c.Call]
	if !known {
		return fmt.Errorf("there is no call %q", c.Call)
	}
	c.options, c.Groups["keywords"], err = s.options.parse(s.cmd, c.Groups["keywords"])
	if err != nil {
		return err
	}
	return answer(c)
}

func (c *call) solve() error {
	p, err := c.loneProblem()
	if err != nil {
		return err
	}
	settings := c.options.settings
	settings.Workers = c.options.jobs
	settings.Initial, err = batch.InitialOf(startedItem{call: c}, p)
	if err != nil {
		return err
	}
	result, err := infer.Solve(c.cmd.Context(), p, settings)
	c.reply.Result(idJSON(result.ID, result.NumericID), &result)
	return err
}

// solveBatch sends each result as soon as it is found, so that the client keeps it if this process dies.
func (c *call) solveBatch() error {
	source, err := c.source()
	if err != nil {
		return err
	}
	options := batch.Options{Settings: c.options.settings, Jobs: c.options.jobs, FromPrevious: c.options.fromPrevious}
	options.Settings.Validated = true // by the readers
	stream := wire.NewStream(c.cmd.OutOrStdout())
	defer stream.Close()
	options.Finished = func(position int, r *mrf.Result) { stream.Add(position, idJSON(r.ID, r.NumericID), r) }
	_, err = batch.Run(c.cmd.Context(), c.startEach(source), options, batch.Lines(io.Discard))
	return err
}

// score answers with an infinite energy for what is forbidden, and with an error for what is no answer at all.
func (c *call) score() error {
	p, err := c.loneProblem()
	if err != nil {
		return err
	}
	answer, err := arrayform.Answer(c.Groups["answer"])
	if err != nil {
		return err
	}
	_, energy, err := score.Check(p, &answer)
	if errors.Is(err, score.ErrForbidden) {
		energy, err = math.Inf(1), nil
	}
	c.reply.Record(func() { c.reply.Number("energy", energy) })
	return err
}

func (c *call) read() error {
	source, err := c.source()
	if err != nil {
		return err
	}
	for item, err := range source {
		p, err := decode(item, err)
		if err != nil {
			return err
		}
		arrays, err := arrayform.Encode(p)
		if err != nil {
			return fmt.Errorf("%s: %w; pass the path itself to solve or score", cmp.Or(p.ID, c.path()), err)
		}
		c.reply.Record(nil, arrays...)
	}
	return nil
}

func (c *call) backends() error {
	for _, b := range infer.Backends() {
		state, err := json.Marshal(stateOf(b))
		if err != nil {
			return err
		}
		c.reply.Record(func() { c.reply.Raw("backend", state) })
	}
	return nil
}
