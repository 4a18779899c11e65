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

// Each file was written by the commit that it names. Never write one again.
func TestReleasedCommandsFlagsAndVariablesRemain(t *testing.T) {
	t.Parallel()
	for _, commit := range []string{"4bca8bb", "45a1902"} {
		t.Run(commit, func(t *testing.T) { compareCommands(t, "testdata/commands-"+commit+".txt") })
	}
}

func compareCommands(t *testing.T, file string) {
	text, err := os.ReadFile(file)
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
