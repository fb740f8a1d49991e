package worker

import (
	"math"
	"sync/atomic"
	"time"

	"mrfopt/batch"
	"mrfopt/infer"
	"mrfopt/internal/exchange/arrayform"
	"mrfopt/internal/exchange/files"
	"mrfopt/internal/exchange/wire"
	"mrfopt/mrf"
)

// withAnswers is the value of the option progress that asks for more than the numbers.
const withAnswers = "answers"

// watchSolve sends the progress of one solve about ten times a second, until the function that it returns is called.
func (c *call) watchSolve(settings *infer.Settings) (stop func()) {
	if c.progress == "" {
		return func() {}
	}
	var latest atomic.Pointer[infer.Progress]
	settings.Progress = func(now infer.Progress) { latest.Store(&now) }
	done := make(chan struct{})
	go func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(time.Second / 10):
				c.report(batch.Progress{Current: latest.Load()})
			}
		}
	}()
	return func() { done <- struct{}{} }
}

// report sends the state of the call, unless the client is still busy with the last one.
func (c *call) report(state batch.Progress) {
	if c.unread.Swap(true) {
		return
	}
	inf := math.Inf(1)
	best := mrf.Result{Energy: inf, LowerBound: -inf, Gap: inf}
	if now := state.Current; now != nil {
		if c.progress == withAnswers {
			best = now.Answer()
		}
		if now.Energy < best.Energy-mrf.Tolerance*math.Abs(now.Energy) { // Otherwise the answer's own is the more exact.
			best.Energy = now.Energy
		}
		best.LowerBound, best.Gap = min(now.LowerBound, best.Energy), now.Gap
	}
	message := wire.Reply{Kind: "progress"}
	message.Record(func() {
		message.Raw("id", files.JSONID(best.ID, best.NumericID))
		message.Number("done", float64(state.Done))
		message.Number("energy", best.Energy)
		message.Number("lower_bound", best.LowerBound)
		message.Number("gap", best.Gap)
	}, arrayform.LabelsOf(&best), arrayform.EdgesOf(&best))
	_ = message.Send(c.out, nil) // If the client is gone, the reply that ends the call fails too.
}

// Write sends some lines of a log.
func (c *call) Write(text []byte) (int, error) {
	message := wire.Reply{Kind: "log"}
	message.Record(func() { message.Text("text", string(text)) })
	return len(text), message.Send(c.out, nil)
}
