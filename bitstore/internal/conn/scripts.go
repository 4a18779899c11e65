package conn

import (
	"io/fs"
	"maps"
	"regexp"
	"strings"
)

// Scripts is the scripts and libraries in one package's lua folder. A line "--#include NAME" is replaced by the library
// of that name: a file in lua/lib of this package, or of one that it depends on.
type Scripts struct {
	files     fs.FS
	libraries map[string]string
}

// LoadScripts reads the libraries in files, and takes over those of other folders.
func LoadScripts(files fs.FS, others ...*Scripts) *Scripts {
	f := &Scripts{files, map[string]string{}}
	for _, other := range others {
		maps.Copy(f.libraries, other.libraries)
	}
	paths, _ := fs.Glob(files, "lua/lib/*.lua") // the pattern is valid
	for _, path := range paths {
		f.libraries[strings.TrimSuffix(strings.TrimPrefix(path, "lua/lib/"), ".lua")] = f.read(path)
	}
	return f
}

var includeLine = regexp.MustCompile(`(?m)^ *--#include \S+$`)

// Script loads lua/NAME.lua. It panics if a file is missing, which any test of the package shows.
func (f *Scripts) Script(name string) *Script {
	return NewScript(includeLine.ReplaceAllStringFunc(f.read("lua/"+name+".lua"), func(line string) string {
		source, exists := f.libraries[strings.Fields(line)[1]]
		if !exists {
			panic(name + ".lua: no library for " + line)
		}
		return source
	}))
}

func (f *Scripts) read(path string) string {
	source, err := fs.ReadFile(f.files, path)
	if err != nil {
		panic(err)
	}
	return string(source)
}
