package lpsolve

import (
	"testing"

	"mrfopt/backend/backendtest"
)

func TestConformance(t *testing.T) { backendtest.Run(t, Backend{}) }

func BenchmarkLP(b *testing.B) { backendtest.Benchmark(b, Backend{}, 4, 20, 200) }
