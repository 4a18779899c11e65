package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

// commandLines lists a command and those below it, with every argument, flag, default and variable.
func commandLines(command *kong.Node) []string {
	path := command.Name
	if command.Depth() > 0 {
		path = command.Parent.Name + "/" + path
	}
	lines := []string{path}
	add := func(name string, v *kong.Value) {
		lines = append(lines, path+" "+name)
		if v.Required {
			lines = append(lines, path+" "+name+" is required")
		}
		if v.Default != "" {
			lines = append(lines, path+" "+name+" defaults to "+v.Default)
		}
		for _, variable := range v.Tag.Envs {
			lines = append(lines, path+" "+name+" reads "+variable)
		}
	}
	for i, argument := range command.Positional {
		add(fmt.Sprint("argument ", i+1), argument)
	}
	for _, flag := range command.Flags {
		add("--"+flag.Name, flag.Value)
	}
	for _, child := range command.Children {
		lines = append(lines, commandLines(child)...)
	}
	return lines
}

// Each file was written by the release of the format that it names. Never write one again.
func TestReleasedCommandsFlagsAndVariablesRemain(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"format1", "format2", "format3"} {
		t.Run(format, func(t *testing.T) { compareCommands(t, "testdata/commands-"+format+".txt") })
	}
}

func compareCommands(t *testing.T, file string) {
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	released, now := strings.Split(strings.TrimSpace(string(text)), "\n"), commandLines(newParser(t.Context()).Model.Node)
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
