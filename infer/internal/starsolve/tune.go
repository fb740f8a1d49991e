package starsolve

import (
	"fmt"
	"os"
	"strconv"
	"sync"
	"time"
)

var tuned sync.Map

func tunef(name string, def float64) float64 {
	if v, ok := tuned.Load(name); ok {
		return v.(float64)
	}
	if s := os.Getenv(name); s != "" {
		def, _ = strconv.ParseFloat(s, 64)
	}
	tuned.Store(name, def)
	return def
}
func tune(name string, def int) int { return int(tunef(name, float64(def))) }

var verbose = os.Getenv("V") != ""
var began = time.Now()

func (t *task) logf(f string, a ...any) {
	if verbose && t.owner != nil && t.Nodes() > 16 {
		fmt.Fprintf(os.Stderr, "%.3f E %.4f LB %.4f | "+f+"\n", append([]any{time.Since(began).Seconds(), t.best.Energy + t.offset, t.bound + t.offset}, a...)...)
	}
}
