package pybridge

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
)

// A probeCache is the file that remembers one Probe. The file holds the
// question, the state of the files that the answer names, and the answer; it is
// believed only if the first two are still true.
type probeCache struct {
	file     string
	path     string
	question string
}

func newProbeCache(cacheDir, path, dir string, environ []string) probeCache {
	identity := path + fmt.Sprintf("%q", pythonVariables(environ))
	state := fileState(path) + fileState(filepath.Join(path, "..", "..", "pyvenv.cfg"))
	if isShim(path) {
		identity += shimChoice(path, dir, environ)
	}
	name := fnv.New64a()
	name.Write([]byte(identity))
	return probeCache{
		file:     filepath.Join(cacheDir, fmt.Sprintf("probe-%x", name.Sum64())),
		path:     path,
		question: identity + state + probeSource,
	}
}

func (c probeCache) load() (Interpreter, bool) {
	data, _ := os.ReadFile(c.file)
	rest, asked := strings.CutPrefix(string(data), c.question)
	state, answer, _ := strings.Cut(rest, "\x00")
	python, err := parseProbe(answer)
	return python, asked && err == nil && state == answerState(python)
}

func (c probeCache) save(python Interpreter, answer string) {
	asked, _ := os.Stat(c.path)
	answering, _ := os.Stat(python.Executable)
	if !isShim(c.path) && !os.SameFile(asked, answering) {
		return // a wrapper script, which may choose differently next time
	}
	if os.MkdirAll(filepath.Dir(c.file), 0o700) == nil {
		_ = renameio.WriteFile(c.file, []byte(c.question+answerState(python)+"\x00"+answer), 0o600) // only time is lost
	}
}

// answerState changes when the interpreter or its libraries do, when a library
// that was missing may have been installed, and when a package has come or gone,
// since one can run code as Python starts.
func answerState(python Interpreter) string {
	return fileState(python.Executable) + fileState(cmp.Or(python.Library, "/etc/ld.so.cache")) +
		fileState(python.Encodings) + fileState(python.Packages)
}

func fileState(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return "(none)"
	}
	return fmt.Sprintf("(%d %d)", info.Size(), info.ModTime().UnixNano())
}

// isShim recognises the launchers of pyenv, asdf and mise.
func isShim(path string) bool { return filepath.Base(filepath.Dir(path)) == "shims" }

// shimChoice returns everything by which a shim picks its interpreter.
func shimChoice(path, dir string, environ []string) string {
	var choice strings.Builder
	note := func(file string) {
		if state := fileState(file); state != "(none)" {
			choice.WriteString(file + state)
		}
	}
	for _, entry := range environ {
		switch name, value, _ := strings.Cut(entry, "="); name {
		case "PYENV_VERSION", "PYENV_ROOT", "PYENV_DIR", "ASDF_PYTHON_VERSION", "MISE_PYTHON_VERSION", "PATH":
			choice.WriteString(entry)
		case "HOME":
			note(filepath.Join(value, ".tool-versions"))
			note(filepath.Join(value, ".config", "mise", "config.toml"))
		}
	}
	note(filepath.Join(path, "..", "..", "version"))
	note(filepath.Join(path, "..", "..", "versions"))
	for ; ; dir = filepath.Dir(dir) {
		for _, name := range []string{".python-version", ".tool-versions", "mise.toml", ".mise.toml"} {
			note(filepath.Join(dir, name))
		}
		if dir == filepath.Dir(dir) {
			return choice.String()
		}
	}
}
