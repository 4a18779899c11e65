package redistest

import (
	"archive/zip"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Zones returns the names of all time zones with an area, such as Europe/Oslo, from Go's own database. They are over 500.
func Zones(t testing.TB) (names []string) {
	root, err := exec.CommandContext(t.Context(), "go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	database, err := zip.OpenReader(filepath.Join(strings.TrimSpace(string(root)), "lib", "time", "zoneinfo.zip"))
	if err != nil {
		t.Fatal(err)
	}
	defer database.Close()
	for _, file := range database.File {
		if strings.Contains(file.Name, "/") {
			names = append(names, file.Name)
		}
	}
	return Some(t, names)
}
