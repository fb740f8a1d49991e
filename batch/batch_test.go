package batch_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"mrfopt/batch"
	"mrfopt/infer"
	"mrfopt/mrf"
)

// input returns count problems, whose ids count from 0.
func input(count int) string {
	var text strings.Builder
	for k := range count {
		fmt.Fprintf(&text, `{"id":%d,"unary":[[%d]]}`+"\n", k, k)
	}
	return text.String()
}

func source(text string) batch.Source { return batch.JSON(strings.NewReader(text), "in") }

// solver answers a problem of input, after calling before with its id.
func solver(before func(ctx context.Context, id int, settings infer.Settings)) batch.Options {
	return batch.Options{Jobs: 3, Solve: func(ctx context.Context, p *mrf.Problem, settings infer.Settings) (mrf.Result, error) {
		if before != nil {
			before(ctx, int(p.Unary[0][0]), settings)
		}
		if ctx.Err() != nil {
			return mrf.Result{Status: mrf.Feasible, Stop: mrf.Interrupted, Labels: []int{0}}, nil //nolint:nilerr // as a method does
		}
		return mrf.Result{Status: mrf.Optimal, Stop: mrf.Converged, Labels: []int{0}, Energy: p.Unary[0][0]}, nil
	}}
}

func results(t *testing.T, source batch.Source, options batch.Options) string {
	t.Helper()
	var out strings.Builder
	if summary, err := batch.Run(t.Context(), source, options, batch.Lines(&out)); err != nil || !summary.Complete {
		t.Fatal(summary, err)
	}
	return out.String()
}

func TestResultsKeepTheirOrderBehindASlowProblem(t *testing.T) {
	const count = 5000
	othersDone := make(chan struct{})
	got := results(t, source(input(count)), solver(func(_ context.Context, id int, _ infer.Settings) {
		switch id {
		case 1:
			<-othersDone
		case count - 1:
			close(othersDone)
		}
	}))
	lines := strings.Split(strings.TrimSpace(got), "\n")
	for k := range count {
		if !strings.HasPrefix(lines[k], `{"id":`+strconv.Itoa(k)+`,"status":"optimal"`) {
			t.Fatalf("line %d is %s", k, lines[k])
		}
	}
}

func TestFailuresSpareTheRest(t *testing.T) {
	got := results(t, source(`{"unary":3,"id":"bad"}`+input(3)), solver(func(_ context.Context, id int, _ infer.Settings) {
		if id == 1 {
			panic("bug")
		}
	}))
	for _, want := range []string{`"bad","status":"error"`, `0,"status":"optimal"`, `1,"status":"error"`, `2,"status":"optimal"`} {
		if !strings.Contains(got, want) {
			t.Errorf("no %s in\n%s", want, got)
		}
	}
}

type channelWriter chan string

func (c channelWriter) Write(p []byte) (int, error) {
	c <- string(p)
	return len(p), nil
}

func TestResultsWaitForNeitherInputNorLaterProblems(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	in, feed := io.Pipe()
	defer func() { _ = feed.Close() }()
	go func() { _, _ = io.WriteString(feed, input(2)) }()
	out, ended := make(channelWriter, 2), make(chan batch.Summary)
	go func() {
		summary, _ := batch.Run(ctx, batch.JSON(in, "in"), solver(func(ctx context.Context, id int, _ infer.Settings) {
			if id == 1 {
				<-ctx.Done()
			}
		}), batch.Lines(out))
		ended <- summary
	}()
	select {
	case <-out:
	case <-time.After(10 * time.Second):
		t.Fatal("the first result was held back")
	}
	cancel()
	if summary := <-ended; summary.Complete || summary.Tally[mrf.Optimal] != 1 {
		t.Errorf("got %+v", summary)
	}
}

func TestALoneProblemGetsEveryCore(t *testing.T) {
	results(t, source(input(1)), solver(func(_ context.Context, _ int, settings infer.Settings) {
		if settings.Workers != 3 {
			t.Errorf("%d workers", settings.Workers)
		}
	}))
}

// The clock of synctest moves only once the batch can read no further.
func TestMemoryIsBoundedBehindAStuckProblem(t *testing.T) { synctest.Test(t, readBehindAStuckProblem) }

func readBehindAStuckProblem(t *testing.T) {
	var read atomic.Int64
	item := batch.Decoded(&mrf.Problem{ID: strings.Repeat("x", 1e4), Unary: [][]float64{{1}}}, 0)
	endless := func(yield func(batch.Item, error) bool) {
		for next := batch.Decoded(&mrf.Problem{Unary: [][]float64{{0}}}, 0); yield(next, nil); next = item {
			read.Add(1)
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	_, err := batch.Run(ctx, endless, solver(func(ctx context.Context, id int, _ infer.Settings) {
		if id == 0 {
			<-ctx.Done()
		}
	}), batch.Lines(io.Discard))
	if err != nil || read.Load() > 4000 {
		t.Errorf("read %d items; error %v", read.Load(), err)
	}
}

func TestAFailedWriteEndsTheBatch(t *testing.T) {
	in, out := io.Pipe()
	_ = in.Close()
	summary, err := batch.Run(t.Context(), source(input(10000)), solver(nil), batch.Lines(out))
	if !errors.Is(err, io.ErrClosedPipe) || summary.Complete {
		t.Errorf("got %+v, %v", summary, err)
	}
}

func TestShardsShareOutTheBatch(t *testing.T) {
	whole := strings.SplitAfter(results(t, source(input(10)), solver(nil)), "\n")
	for index := range 3 {
		var want bytes.Buffer
		for k := index; k < 10; k += 3 {
			want.WriteString(whole[k])
		}
		if got := results(t, batch.Shard(source(input(10)), index, 3), solver(nil)); got != want.String() {
			t.Errorf("shard %d is\n%s", index, got)
		}
	}
}

// Every shard must learn that problems may be missing, or a short input would pass for a finished one.
func TestEveryShardReportsAnInputThatIsCutOff(t *testing.T) {
	text := input(10)
	for index := range 3 {
		var last error
		for _, last = range batch.Shard(source(text[:len(text)-10]), index, 3) {
			continue
		}
		if last == nil || !strings.Contains(last.Error(), "line 10") {
			t.Errorf("shard %d ends with %v", index, last)
		}
	}
}

// BenchmarkOverhead times everything but solving, for one tiny problem.
func BenchmarkOverhead(b *testing.B) {
	text := input(b.N)
	b.ResetTimer()
	if _, err := batch.Run(b.Context(), source(text), solver(nil), batch.Lines(io.Discard)); err != nil {
		b.Fatal(err)
	}
}

func TestProblemsShareTheDefaultMemory(t *testing.T) {
	const jobs, problems = 4, 40
	var running, started atomic.Int32
	allRead := make(chan struct{})
	options := batch.Options{Jobs: jobs, Solve: func(_ context.Context, p *mrf.Problem, s infer.Settings) (mrf.Result, error) {
		<-allRead
		others := running.Add(1) - 1
		defer running.Add(-1)
		started.Add(1)
		switch {
		case p.Unary[0][0] != problems/2:
		case s.MemoryLimit != 0 && s.MemoryLimit <= infer.DefaultMemoryLimit/jobs:
			return mrf.Result{}, infer.ErrTooLarge
		case s.MemoryLimit != 0 || others > 0:
			t.Errorf("the large problem has the limit %d, beside %d others", s.MemoryLimit, others)
		}
		return mrf.Result{Status: mrf.Optimal}, nil
	}}
	source := func(yield func(batch.Item, error) bool) {
		for k := range problems {
			yield(batch.Decoded(&mrf.Problem{Unary: [][]float64{{float64(k)}}}, 0), nil)
		}
		close(allRead)
	}
	summary, err := batch.Run(t.Context(), source, options, batch.Lines(io.Discard))
	if err != nil || summary.Tally[mrf.Optimal] != problems || started.Load() != problems+1 {
		t.Errorf("got %+v from %d solves, and the error %v", summary, started.Load(), err)
	}
}
