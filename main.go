// Punchcard runs daily check-ins, retention reports and gray releases on Redis bitmaps.
package main

import (
	"os"

	"github.com/punchcard-app/punchcard/internal/cli"
)

func main() {
	os.Exit(cli.Main())
}
