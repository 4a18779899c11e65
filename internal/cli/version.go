package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
)

// version is set by "make dist". Other builds have the one that Go recorded.
var version string

func describeBuild() string {
	recorded := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok {
		recorded = cmp.Or(info.Main.Version, recorded)
	}
	return fmt.Sprintf("punchcard %s %s/%s", cmp.Or(version, recorded), runtime.GOOS, runtime.GOARCH)
}
