// Package pyenv chooses the Python that runs plugins, and starts it.
//
// [Find] picks the interpreter and its environment. [Python.Embed] then runs
// jaigent's Python program on it, in this process, and [Python.Spawn] in a child.
package pyenv

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"jaigent/host/internal/confine"
	"jaigent/host/x/conf"
	"jaigent/host/x/fspath"
	"jaigent/pybridge"
)

const installPython = "plugins need CPython 3.10 or later: install it (apt install python3, brew install python), or set JAIGENT_PYTHON to one"

// VenvName is the folder of the project's virtualenv.
const VenvName = ".venv"

// Config is what the choice depends on. Every path is absolute.
type Config struct {
	Workspace string
	CacheDir  string
	Chosen    string   // JAIGENT_PYTHON, or ""
	Environ   []string // Python's environment, which holds no key
	// CheckVenv returns why the project's virtualenv may not run, or nil.
	CheckVenv func(dir string) error
	// Strict has Python ignore the bytecode in that virtualenv.
	Strict bool
	// Synced, when set, is the interpreter of a plugin's own environment, which comes first.
	Synced string
	// Sandbox, when set, is the grant under which the interpreter is probed.
	Sandbox *confine.Grant
}

// BytecodeDir returns the folder for probes, head starts and bytecode.
func (cfg Config) BytecodeDir() string { return filepath.Join(cfg.CacheDir, "python") }

// Python is an interpreter, and the environment that it runs in.
type Python struct {
	pybridge.Interpreter
	// Origin says what chose it, such as "PATH".
	Origin string
	// Skipped says why the project's virtualenv was passed over, if it was.
	Skipped error

	cfg      Config
	path     string // as it was chosen
	environ  []string
	required []string // the part of environ that even a confined child gets
}

// Find chooses the interpreter: the user's choice, the active virtualenv, the
// project's, or the one on PATH. A choice that does not work is an error, never
// a reason to run the plugins on another.
func Find(ctx context.Context, cfg Config) (Python, error) {
	python := Python{cfg: cfg, environ: pybridge.CleanEnviron(cfg.Environ)}
	var path, mend string
	venv := filepath.Join(cfg.Workspace, VenvName)
	switch active := conf.Getenv(cfg.Environ, "VIRTUAL_ENV"); {
	case cfg.Synced != "":
		path, python.Origin, mend = cfg.Synced, "the plugin's environment", "build it again with: jaigent plugins sync --force"
	case cfg.Chosen != "":
		path, python.Origin, mend = chosenPython(cfg), "JAIGENT_PYTHON", "point JAIGENT_PYTHON at CPython 3.10 or later"
	case active != "":
		path, python.Origin, mend = VenvPython(active), "VIRTUAL_ENV", "make that virtualenv again, or deactivate it"
	case IsVenv(venv):
		if python.Skipped = cfg.CheckVenv(venv); python.Skipped != nil {
			break
		}
		path, python.Origin, mend = VenvPython(venv), VenvName, "make it again with: python3 -m venv --clear .venv"
		if cfg.Strict { // a trust record cannot cover bytecode
			python.required = []string{"PYTHONPYCACHEPREFIX=" + filepath.Join(cfg.CacheDir, "pycache")}
			python.environ = append(python.environ, python.required...)
		}
	}
	if python.Origin == "" {
		path, python.Origin, mend = LookPath(cfg.Environ, "python3"), "PATH", installPython
		if path == "" {
			return python, errors.New("there is no python3 on PATH; " + mend)
		}
	}
	var err error
	if python.path, err = filepath.Abs(path); err == nil {
		python.Interpreter, err = python.probe(ctx)
	}
	if err != nil {
		return python, fmt.Errorf("the Python from %s is unusable: %w; %s", python.Origin, err, mend)
	}
	return python, nil
}

// chosenPython resolves JAIGENT_PYTHON: a program, a virtualenv or a command.
func chosenPython(cfg Config) string {
	if !strings.Contains(cfg.Chosen, "/") {
		if path := LookPath(cfg.Environ, cfg.Chosen); path != "" {
			return path
		}
	}
	if fspath.IsDir(cfg.Chosen) {
		return VenvPython(cfg.Chosen)
	}
	return cfg.Chosen
}

// IsVenv reports whether dir is meant to be a virtualenv, working or not.
func IsVenv(dir string) bool {
	return fspath.Exists(filepath.Join(dir, "pyvenv.cfg")) || fspath.Exists(VenvPython(dir))
}

// VenvPython returns the interpreter of a virtualenv.
func VenvPython(dir string) string {
	if plain := filepath.Join(dir, "bin", "python"); fspath.Exists(plain) {
		return plain
	}
	return filepath.Join(dir, "bin", "python3")
}

// LookPath is exec.LookPath for a given environment. It never looks in a
// relative folder, which would let a project supply the program.
func LookPath(environ []string, name string) string {
	for _, dir := range filepath.SplitList(conf.Getenv(environ, "PATH")) {
		path := filepath.Join(dir, name)
		if info, err := os.Stat(path); filepath.IsAbs(dir) && err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return path
		}
	}
	return ""
}
