package mrfopt_test

import (
	"bytes"
	"context"
	"encoding/csv"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"mrfopt/backend"
	"mrfopt/backend/backendtest"
	"mrfopt/backend/highs"
	"mrfopt/infer"
	"mrfopt/mrf"
)

var (
	detectionsFile = flag.String("detections", "", "a CSV file with the columns frame, x and y, for BenchmarkTrackingAgainstHiGHS")
	usualMove      = flag.Float64("step", 15, "the usual move from frame to frame in that file")
)

// detection has its place in units of the usual move, and the cost of using it.
type detection struct{ x, y, cost float64 }

// movie has the detections of each frame.
type movie [][]detection

// simulatedMovie has random walkers that divide and die, among false detections.
func simulatedMovie(objects, frames int, seed uint64) movie {
	const spacing, turnover, clutter = 7, 0.02, 0.1
	random, side := rand.New(rand.NewPCG(seed, 0)), spacing*math.Sqrt(float64(objects))
	anywhere := func(cost float64) detection { return detection{side * random.Float64(), side * random.Float64(), cost} }
	alive, m := make([]detection, objects), make(movie, frames)
	for k := range alive {
		alive[k] = anywhere(0)
	}
	for f := range m {
		var next []detection
		for _, d := range alive {
			m[f] = append(m[f], detection{d.x, d.y, random.NormFloat64() - 3})
			if random.Float64() < clutter {
				m[f] = append(m[f], anywhere(random.NormFloat64()+1))
			}
			for _, chance := range []float64{1 - turnover, turnover} {
				if random.Float64() < chance {
					next = append(next, detection{x: d.x + random.NormFloat64(), y: d.y + random.NormFloat64()})
				}
			}
		}
		alive = next
	}
	return m
}

func readMovie(b *testing.B) (m movie) {
	text, err := os.ReadFile(*detectionsFile)
	if err != nil {
		b.Fatal(err)
	}
	rows, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	if err != nil || len(rows) == 0 {
		b.Fatalf("%d rows, and the error %v", len(rows), err)
	}
	number := func(row []string, name string) float64 {
		column := slices.Index(rows[0], name)
		if column < 0 {
			b.Fatalf("no column is called %s", name)
		}
		value, err := strconv.ParseFloat(row[column], 64)
		if err != nil {
			b.Fatal(err)
		}
		return value
	}
	for _, row := range rows[1:] {
		frame := int(number(row, "frame"))
		m = append(m, make(movie, max(frame+1-len(m), 0))...)
		m[frame] = append(m[frame], detection{number(row, "x") / *usualMove, number(row, "y") / *usualMove, -5})
	}
	return m
}

// problem links the detections of neighbouring frames within three usual moves. Its labels are unused, used and dividing.
func (m movie) problem(birth, divide float64) *mrf.Problem {
	inf, p := math.Inf(1), new(mrf.Problem)
	out := p.AddPort(mrf.Port{Name: "out", Cost: [][]float64{{0}, {birth, 0}, {inf, inf, 0}}})
	in := p.AddPort(mrf.Port{Name: "in", Cost: [][]float64{{0}, {birth, 0}, {birth, 0}}})
	ones := mrf.NewTable("", 3, 3, func(int, int) float64 { return 1 })
	for f, frame := range m {
		firstNext := len(p.Unary) + len(frame)
		for _, d := range frame {
			for k := 0; f+1 < len(m) && k < len(m[f+1]); k++ {
				if move := math.Hypot(d.x-m[f+1][k].x, d.y-m[f+1][k].y); move < 3 {
					p.Pairs = append(p.Pairs, mrf.Pair{I: len(p.Unary), J: firstNext + k, Ports: [2]mrf.PortID{out, in}, Cost: ones.Times(move * move / 2)})
				}
			}
			p.Unary = append(p.Unary, []float64{0, d.cost, d.cost + divide})
		}
	}
	return p
}

// trackersProgram is the program that the authors of trackers write, with a variable for each link, and for using, starting
// at, ending at and dividing at each detection. With no divisions it is a flow, whose LP has whole optima.
func trackersProgram(p *mrf.Problem, birth, divide float64) *backend.Program {
	program := new(backend.Program)
	incoming, outgoing := make([][]int32, len(p.Unary)), make([][]int32, len(p.Unary))
	for _, pair := range p.Pairs {
		link := program.AddVariable(pair.Cost.Weight, 0, 1)
		outgoing[pair.I], incoming[pair.J] = append(outgoing[pair.I], link), append(incoming[pair.J], link)
	}
	addRow := func(plus, minus []int32, lower float64) {
		for _, column := range plus {
			program.Rows.Put(column, 1)
		}
		for _, column := range minus {
			program.Rows.Put(column, -1)
		}
		program.Rows.Add(lower, 0)
	}
	for i, costs := range p.Unary {
		use, start, end := program.AddVariable(costs[1], 0, 1), program.AddVariable(birth, 0, 1), program.AddVariable(birth, 0, 1)
		sources := []int32{use}
		if !math.IsInf(divide, 1) {
			sources = append(sources, program.AddVariable(divide, 0, 1))
			addRow([]int32{end, sources[1]}, sources[:1], math.Inf(-1))
		}
		addRow(append(incoming[i], start), sources[:1], 0)
		addRow(append(outgoing[i], end), sources, 0)
	}
	for column := 0; column < len(program.Cost) && !math.IsInf(divide, 1); column++ {
		program.Integer = append(program.Integer, int32(column))
	}
	return program
}

// byHiGHS returns the optimum and the time at the faster of the two presolve settings.
func byHiGHS(b *testing.B, program *backend.Program) (optimum float64, took time.Duration) {
	optimum, took = math.NaN(), 5*time.Minute
	for _, presolve := range []string{"off", "on"} {
		tuned, err := highs.Backend{}.Tune(backend.Tuning{Options: map[string]string{"presolve": presolve}})
		if err != nil {
			b.Fatal(err)
		}
		var inHiGHS time.Duration
		ctx, cancel := context.WithTimeout(b.Context(), took)
		solution, err := backend.Solve(ctx, timed{tuned, &inHiGHS}, program, backend.Limits{Gap: mrf.Tolerance})
		cancel()
		if err == nil && solution.Stop == backend.Optimal && inHiGHS < took {
			optimum, took = solution.Objective, inHiGHS
		}
	}
	return optimum, took
}

// BenchmarkTrackingAgainstHiGHS proves the tracks of a movie on one core, with and without divisions, by the default method
// and by HiGHS on the trackers' own program. The movie is the file of -detections, or else a fresh simulated one.
func BenchmarkTrackingAgainstHiGHS(b *testing.B) {
	backendtest.Require(b, highs.Backend{})
	m := simulatedMovie(100, 60, uint64(time.Now().UnixNano()))
	if *detectionsFile != "" {
		m = readMovie(b)
	}
	for _, costs := range [][2]float64{{10, math.Inf(1)}, {10, 4}, {40, math.Inf(1)}} {
		birth, divide := costs[0], costs[1]
		b.Run(fmt.Sprintf("birth-%v-divide-%v", birth, divide), func(b *testing.B) {
			p := m.problem(birth, divide)
			optimum, peer := byHiGHS(b, trackersProgram(p, birth, divide))
			for b.Loop() {
				if result := solved(b, p, infer.Settings{Workers: 1}); result.Status != mrf.Optimal || !(math.Abs(result.Energy/optimum-1) <= 2*mrf.Tolerance) {
					b.Fatalf("%s at %v, and HiGHS has %v", result.Status, result.Energy, optimum)
				}
			}
			b.ReportMetric(1000*peer.Seconds(), "highs-ms")
			b.ReportMetric(peer.Seconds()*float64(b.N)/b.Elapsed().Seconds(), "speedup")
		})
	}
}
