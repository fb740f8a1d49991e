//go:build !unix

package bench

import "time"

func cpuTime() time.Duration { return 0 }

func peakBytes() int64 { return 0 }
