// Package parallel spreads independent jobs over goroutines.
package parallel

import (
	"sync"
	"sync/atomic"
)

// For calls job(worker, k) for each k in [0, count), in rising order of k, on up to workers goroutines, and waits.
// Calls with the same worker, which is in [0, workers), never overlap.
func For(workers, count int, job func(worker, k int)) {
	if workers = min(workers, count); workers <= 1 {
		for k := range count {
			job(0, k)
		}
		return
	}
	var next atomic.Int64
	run := func(worker int) {
		for k := int(next.Add(1)) - 1; k < count; k = int(next.Add(1)) - 1 {
			job(worker, k)
		}
	}
	var group sync.WaitGroup
	for worker := 1; worker < workers; worker++ {
		group.Go(func() { run(worker) })
	}
	run(0)
	group.Wait()
}
