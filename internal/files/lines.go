package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// ReadLines returns the lines of a file, if that exists.
func ReadLines(path string) ([]string, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' }), err
}

// AppendLines returns when the lines are on disk.
func AppendLines(path string, lines []string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	// The line break comes first, as a crash may have cut the last line short.
	if _, err := file.WriteString("\n" + strings.Join(lines, "\n")); err != nil {
		return err
	}
	if err := file.Sync(); err != nil {
		return err
	}
	return SyncFolder(filepath.Dir(path))
}
