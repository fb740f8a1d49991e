package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"mrfopt/infer"
	"mrfopt/internal/base/pages"
)

const leastGrowth = 32 << 20

// prepareHeap puts the start of the heap on huge pages, if the input is large enough to fill some. That takes a
// millisecond, and saves a quarter of the time of an easy problem, which would go to faulting in small pages.
func prepareHeap(inputBytes int64) {
	const leastInput = 512 << 10
	if inputBytes >= leastInput {
		pages.Make[byte](leastGrowth)
		runtime.GC()
	}
}

// paceGarbageCollection lets the heap grow by 32 MiB, or by a third if that is more, between runs of the garbage
// collector. By default it runs when the heap has doubled: hundreds of times a second for small problems, and too late
// for large ones. The pace is set anew after each run. It runs sooner when the process is short of memory.
func paceGarbageCollection() {
	const leastHeap, leastPercent = 4 << 20, 33
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), infer.DefaultMemoryLimit))
	if os.Getenv("GOGC") != "" {
		return
	}
	var pace func(live uint64)
	pace = func(live uint64) {
		debug.SetGCPercent(int(max(100*leastGrowth/max(live, leastHeap), leastPercent)))
		runtime.AddCleanup(new(*byte), func(sample []metrics.Sample) {
			metrics.Read(sample)
			pace(sample[0].Value.Uint64())
		}, []metrics.Sample{{Name: "/gc/heap/live:bytes"}})
	}
	pace(0)
}
