//go:build !unix

package bench

import "time"

func usage() (cpu time.Duration, peak int64) { return 0, 0 }
