package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

// commandLines lists every command, argument, flag, default and variable.
func commandLines(app *kong.Application) (lines []string) {
	for _, command := range append([]*kong.Node{app.Node}, app.Children...) {
		lines = append(lines, command.Name)
		add := func(name string, v *kong.Value) {
			lines = append(lines, command.Name+" "+name)
			if v.Required {
				lines = append(lines, command.Name+" "+name+" is required")
			}
			if v.Default != "" {
				lines = append(lines, command.Name+" "+name+" defaults to "+v.Default)
			}
			for _, variable := range v.Tag.Envs {
				lines = append(lines, command.Name+" "+name+" reads "+variable)
			}
		}
		for i, argument := range command.Positional {
			add(fmt.Sprint("argument ", i+1), argument)
		}
		for _, flag := range command.Flags {
			add("--"+flag.Name, flag.Value)
		}
	}
	return lines
}

// The file was written by commit 4bca8bb. Never write it again.
func TestReleasedCommandsFlagsAndVariablesRemain(t *testing.T) {
	text, err := os.ReadFile("testdata/released-commands.txt")
	if err != nil {
		t.Fatal(err)
	}
	released, now := strings.Split(strings.TrimSpace(string(text)), "\n"), commandLines(newParser(t.Context()).Model)
	for _, line := range released {
		if !slices.Contains(now, line) && !strings.HasSuffix(line, " is required") {
			t.Errorf("no longer true: %s", line)
		}
	}
	for _, line := range now {
		command, _, _ := strings.Cut(line, " ")
		if strings.HasSuffix(line, " is required") && slices.Contains(released, command) && !slices.Contains(released, line) {
			t.Errorf("was not true at the release: %s", line)
		}
	}
}
