package bench

import (
	"fmt"
	"time"
)

const rowFormat = "%-52s %12s %12s %8s  %s\n"

// row prints a figure beside its baseline. The factor is the ratio that the target is stated in.
func (l *lab) row(work, ours, theirs string, factor float64, target string) {
	shown := ""
	if factor > 0 {
		shown = fmt.Sprintf("%.2f×", factor)
	}
	fmt.Fprintf(l.out, rowFormat, work, ours, theirs, shown, target)
}

func ms(d time.Duration) string { return fmt.Sprintf("%.2f ms", d.Seconds()*1000) }

func perSecond(n int, d time.Duration) string { return fmt.Sprintf("%.0f/s", float64(n)/d.Seconds()) }

func ratio(a, b time.Duration) float64 { return float64(a) / float64(b) }

func seconds(d time.Duration) string { return fmt.Sprintf("%.1f s", d.Seconds()) }

func megabytes(bytes float64) string { return fmt.Sprintf("%.1f MB", bytes/1e6) }
