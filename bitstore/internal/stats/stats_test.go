package stats_test

import (
	"fmt"
	"testing"

	"github.com/punchcard-app/punchcard/bitstore/internal/stats"
)

// The worked examples of Newcombe's method 10 (Statistics in Medicine 17, 1998).
func TestDifference(t *testing.T) {
	for in, want := range map[[4]int]string{
		{56, 70, 48, 80}: "0.0524 0.3339",
		{9, 10, 3, 10}:   "0.1705 0.8090",
		{0, 10, 0, 20}:   "-0.1611 0.2775",
		{10, 10, 0, 20}:  "0.6791 1.0000",
	} {
		if _, low, high := stats.Difference(in[0], in[1], in[2], in[3]); fmt.Sprintf("%.4f %.4f", low, high) != want {
			t.Errorf("%v: got %.4f %.4f, want %s", in, low, high, want)
		}
	}
}
