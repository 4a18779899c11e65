package released_test

import (
	"os/exec"
	"strings"
	"testing"
)

func TestTheBinaryHasOneEcho(t *testing.T) {
	packages := string(must(exec.CommandContext(ctx, "go", "list", "-deps", "../..").Output()))
	if !strings.Contains(packages, "labstack/echo/v4\n") || strings.Contains(packages, "labstack/echo/v5") {
		t.Errorf("the program does not link Echo v4 alone:\n%s", packages)
	}
}
