// Package static holds the dashboard's stylesheet, scripts and vendored browser libraries.
package static

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"sync"
)

//go:embed *.css *.js *.svg third_party
var files embed.FS

// version changes with any file, so browsers may cache them all for good.
var version = sync.OnceValue(func() string {
	hash := sha256.New()
	_ = fs.WalkDir(files, ".", func(path string, _ fs.DirEntry, _ error) error {
		content, _ := files.ReadFile(path) // a folder has none
		hash.Write(content)
		return nil
	})
	return fmt.Sprintf("%.6x", hash.Sum(nil))
})

// URL returns the address of a file.
func URL(name string) string { return "/static/" + name + "?v=" + version() }

// Handler serves the files under /static/.
func Handler() http.Handler {
	server := http.StripPrefix("/static/", http.FileServerFS(files))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
		server.ServeHTTP(w, r)
	})
}
