package starsolve

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

var tuned = func() map[string]float64 {
	m := map[string]float64{}
	for _, kv := range os.Environ() {
		if k, v, _ := strings.Cut(kv, "="); len(k) < 6 {
			if f, err := strconv.ParseFloat(v, 64); err == nil {
				m[k] = f
			}
		}
	}
	return m
}()

func tunef(name string, def float64) float64 {
	if v, ok := tuned[name]; ok {
		return v
	}
	return def
}
func tune(name string, def int) int { return int(tunef(name, float64(def))) }

var verbose = os.Getenv("V") != ""
var began = time.Now()

func (t *record) logf(f string, a ...any) {
	if verbose && t.owner != nil && t.Nodes() > 25 {
		fmt.Fprintf(os.Stderr, "%.3f E %.4f LB %.4f | "+f+"\n", append([]any{time.Since(began).Seconds(), t.best.Energy + t.offset, t.bound + t.offset}, a...)...)
	}
}
