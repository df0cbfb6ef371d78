package plugin

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"jaigent/host/internal/pyenv"
	"jaigent/host/x/textfile"
)

// A Policy says when a project's code may run.
type Policy int

// The policies.
const (
	IfOwned    Policy = iota // unless someone else could have written it
	Always                   // regardless
	IfRecorded               // only as Trust recorded it
)

// venvName is the project's virtualenv, and its key among the trust records.
const venvName = pyenv.VenvName

// A judge applies the policy, reading the records at most once.
type judge struct {
	cfg     Config
	records func() (map[string]string, error)
}

func newJudge(cfg Config) judge {
	return judge{cfg: cfg, records: sync.OnceValues(func() (map[string]string, error) { return readRecords(cfg) })}
}

// plugin returns why f may not run, or nil.
func (j judge) plugin(f File) error {
	switch {
	case f.Scope != Project || j.cfg.Trust == Always:
		return nil
	case j.cfg.Trust == IfRecorded:
		return j.recorded(f.Name, "jaigent plugins trust "+f.Name, func() string { return contentDigest(f) })
	}
	paths := []string{filepath.Dir(f.Path)}
	for _, root := range append([]string{f.Path}, f.helpers...) {
		walk(root, func(path string, info fs.FileInfo) {
			if info.IsDir() || isCode(path) {
				paths = append(paths, path)
			}
		})
	}
	return j.owned(paths...)
}

// venv returns why the project's virtualenv may not run, or nil.
func (j judge) venv(dir string) error {
	switch j.cfg.Trust {
	case Always:
		return nil
	case IfRecorded:
		return j.recorded(venvName, "jaigent plugins trust", func() string { return venvDigest(dir) })
	}
	paths := []string{dir, pyenv.VenvPython(dir)}
	for _, pattern := range []string{"pyvenv.cfg", "bin", "lib", "lib/python*", "lib/python*/site-packages"} {
		found, _ := fs.Glob(os.DirFS(dir), pattern)
		for _, path := range found {
			paths = append(paths, filepath.Join(dir, path))
			if filepath.Base(path) == "site-packages" {
				paths = append(paths, startupFiles(filepath.Join(dir, path))...)
			}
		}
	}
	return j.owned(paths...)
}

// startupFiles lists what Python runs from site-packages without being asked.
func startupFiles(packages string) (paths []string) {
	entries, _ := os.ReadDir(packages)
	for _, entry := range entries {
		if name := entry.Name(); filepath.Ext(name) == ".pth" || strings.HasPrefix(name, "sitecustomize") {
			paths = append(paths, filepath.Join(packages, name))
		}
	}
	return paths
}

func (j judge) owned(paths ...string) error {
	const allow = "set JAIGENT_TRUST_PROJECT_PLUGINS=1 to allow it (a Docker bind mount or WSL needs that)"
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			continue // nothing there to run
		}
		if stat, ok := info.Sys().(*syscall.Stat_t); ok && stat.Uid != 0 && int(stat.Uid) != os.Geteuid() {
			return fmt.Errorf("%s belongs to another user (uid %d); %s", j.cfg.show(path), stat.Uid, allow)
		}
		if info.Mode()&0o002 != 0 {
			return fmt.Errorf("everyone can write to %s; run chmod o-w on it, or %s", j.cfg.show(path), allow)
		}
	}
	return nil
}

func (j judge) recorded(name, command string, digest func() string) error {
	records, err := j.records()
	switch {
	case err != nil:
		return err
	case records[name] == "":
		return errors.New("it is not trusted yet; review it, then run: " + command)
	case records[name] != digest():
		return errors.New("it has changed since it was trusted; review it, then run: " + command)
	}
	return nil
}

// contentDigest covers the name and content of every file of a plugin and of
// the helpers beside it.
func contentDigest(f File) string {
	digest := sha256.New()
	for _, root := range append([]string{f.Path}, f.helpers...) {
		walk(root, func(path string, info fs.FileInfo) {
			if info.IsDir() {
				return
			}
			content := sha256.New()
			if file, _, err := textfile.Open(path); err == nil {
				_, _ = io.Copy(content, file) // a short read gives a digest that will not match again
				file.Close()
			}
			fmt.Fprintf(digest, "%q %x\n", strings.TrimPrefix(path, filepath.Dir(f.Path)), content.Sum(nil))
		})
	}
	return fmt.Sprintf("sha256:%x", digest.Sum(nil))
}

// venvDigest covers the name, size and time of every file: reading gigabytes of
// packages at each start would be too slow, and a clone or a pull cannot choose
// a file's time. It leaves out __pycache__, which strict mode has Python ignore.
func venvDigest(dir string) string {
	digest := sha256.New()
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		walk(filepath.Join(dir, entry.Name()), func(path string, info fs.FileInfo) {
			if !info.IsDir() {
				fmt.Fprintf(digest, "%q %d %d\n", strings.TrimPrefix(path, dir), info.Size(), info.ModTime().UnixNano())
			}
		})
	}
	return fmt.Sprintf("sha256:%x", digest.Sum(nil))
}
