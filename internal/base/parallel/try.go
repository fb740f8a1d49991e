package parallel

import (
	"cmp"
	"context"
	"sync/atomic"
)

// Try is For with jobs that may fail. None starts after one has failed or ctx has ended. It returns the error of ctx,
// or else that of the first job to have one.
func Try(ctx context.Context, workers, count int, job func(worker, k int) error) error {
	var failed atomic.Bool
	failures := make([]error, count)
	For(workers, count, func(worker, k int) {
		if failed.Load() || ctx.Err() != nil {
			return
		}
		if failures[k] = job(worker, k); failures[k] != nil {
			failed.Store(true)
		}
	})
	return cmp.Or(ctx.Err(), cmp.Or(failures...))
}
