// Package worker answers the calls of the Python package, in the protocol of package wire.
package worker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"mrfopt/backend/driver"
	"mrfopt/batch"
	"mrfopt/infer"
	"mrfopt/internal/analysis/score"
	"mrfopt/internal/exchange/arrayform"
	"mrfopt/internal/exchange/files"
	"mrfopt/internal/exchange/wire"
	"mrfopt/mrf"
)

// Server answers requests, one at a time. Its fields are what it needs of the command.
type Server struct {
	// Open returns the problems of a file. Its other arguments are the options of those names, or zero.
	Open func(path, evidence string, memoryLimit int64) (batch.Source, error)
	// Backends returns the state of each backend, as a list for package json.
	Backends func() any
}

// Serve runs until the requests end. If ctx or the parent process ends first, it returns the context's error.
func (s *Server) Serve(ctx context.Context, requests io.Reader, replies io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go cancelWithParent(ctx, cancel)
	_, err := files.Await(ctx, func() (struct{}, error) { return struct{}{}, s.answerEach(ctx, wire.NewReader(requests), replies) })
	return cmp.Or(ctx.Err(), err)
}

// cancelWithParent ends a solve whose client was killed. An idle worker notices at once, as its input ends.
func cancelWithParent(ctx context.Context, cancel context.CancelFunc) {
	for parent := os.Getppid(); os.Getppid() == parent && ctx.Err() == nil; {
		time.Sleep(time.Second / 5)
	}
	cancel()
}

// call is a request being answered.
type call struct {
	*wire.Request
	*Server
	ctx      context.Context
	out      io.Writer
	options  batch.Options
	evidence string
	progress string
	// unread says that the client has not yet asked for more than the last report.
	unread *atomic.Bool
	reply  wire.Reply
	// count is the number of problems, once source has found it. It stays 0 for a file.
	count int
	// stacked says that they are arrays with a batch axis.
	stacked bool
}

// calls maps the name of each call to what answers it.
var calls = map[string]func(*call) error{
	"solve": (*call).solve, "solve_batch": (*call).solveBatch, "score": (*call).score, "read": (*call).read, "backends": (*call).backends,
	"formulate": onForm((*call).formulate), "decode": onForm((*call).decode),
	"track": (*call).track, "train_tracker": (*call).trainTracker, "correct": onTracks((*call).correct), "doubts": onTracks((*call).doubts),
	"tracking_problem": onTracks((*call).trackingProblem), "unbroken": onTracks((*call).unbroken),
}

// answerEach reads on while a call runs, so that the client can steer it.
func (s *Server) answerEach(ctx context.Context, requests *wire.Reader, out io.Writer) error {
	var running sync.WaitGroup
	defer running.Wait()
	stop, unread := func() {}, new(atomic.Bool)
	for {
		request, err := requests.Next()
		switch {
		case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
			return nil
		case err != nil:
			return err
		case request.Call == "more":
			unread.Store(false)
		case request.Call == "stop":
			stop()
		default:
			running.Wait()
			unread.Store(false)
			own, cancel := context.WithCancel(ctx)
			stop = cancel
			running.Go(func() {
				defer cancel()
				c := call{Request: request, Server: s, ctx: own, out: out, unread: unread}
				fault := c.answer()
				c.reply.Last = driver.Busy()
				_ = c.reply.Send(out, fault) // If the client is gone, the requests end too.
			})
		}
	}
}

func (c *call) answer() error {
	if c.Fault != nil {
		return c.Fault
	}
	answer, known := calls[c.Call]
	if !known {
		return fmt.Errorf("there is no call %q", c.Call)
	}
	if err := c.takeOptions(); err != nil {
		return err
	}
	return answer(c)
}

func (c *call) solve() error {
	item, err := c.loneItem()
	if err != nil {
		return err
	}
	item.Initial = c.initialAt(0)
	settings := c.options.Settings
	settings.Workers = c.options.Jobs
	defer c.watchSolve(&settings)()
	result, err := c.solveItem(item, settings)
	c.reply.Result(&result)
	return err
}

func (c *call) solveItem(item batch.Item, settings infer.Settings) (mrf.Result, error) {
	g, err := item.AsGrid()
	if err != nil {
		return mrf.Result{}, err
	}
	if g != nil {
		return infer.SolveGrid(c.ctx, g, settings)
	}
	p, err := item.Decode()
	if err == nil {
		settings.Initial, err = item.Start(p)
	}
	if err != nil {
		return mrf.Result{}, err
	}
	return infer.Solve(c.ctx, p, settings)
}

// solveBatch sends each result as soon as it is found, so that the client keeps it if this process dies.
func (c *call) solveBatch() error {
	source, err := c.source()
	if err != nil {
		return err
	}
	stream := wire.NewStream(c.out)
	defer stream.Close()
	c.options.Finished = stream.Add
	if c.progress != "" {
		c.options.Progress = c.report
	}
	_, err = batch.Run(c.ctx, c.startEach(source), c.options, batch.Lines(io.Discard))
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
	return c.eachProblem(func(p *mrf.Problem) error {
		arrays, err := arrayform.Encode(p)
		if err != nil {
			return fmt.Errorf("%s: %w; pass the path itself to solve or score", cmp.Or(p.ID, c.path()), err)
		}
		c.reply.Record(nil, arrays...)
		return nil
	})
}

func (c *call) backends() error {
	states, err := json.Marshal(c.Backends())
	c.reply.Record(func() { c.reply.Raw("backends", states) })
	return err
}
