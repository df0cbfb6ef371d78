// Package sandbox is the file tools' only way to the disk.
//
// A [Policy] names the workspace and the places to protect. Each tool call
// opens a [Sandbox] from it and uses [Sandbox.Read], [Sandbox.Replace],
// [Sandbox.Remove] or [Sandbox.Walk].
//
// Every path takes two steps. First its links are resolved, and the result is
// judged. Then that result is opened from an [os.Root], one name at a time and
// through no link at all. The root keeps a link that is swapped in between from
// leading out of the workspace; following none keeps it from leading to a
// secret inside.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
)

// A Policy says what the tools may touch. Its functions are called at most once
// for each Sandbox, and only when needed, since places come and go while a
// server runs.
type Policy struct {
	Workspace string // absolute, with links resolved
	UserHome  string // what ~ stands for
	// Hidden lists the places that can be neither read nor changed.
	Hidden func() []Place
	// Closed lists the places that can be read but not changed.
	Closed func() []Place
	// Denied, when set, lists further hidden places for the call that ctx
	// belongs to.
	Denied func(ctx context.Context) []Place
}

// A Sandbox serves one tool call. It is safe for concurrent use.
type Sandbox struct {
	ctx            context.Context
	policy         Policy
	root           *os.Root
	hidden, closed func() []place
	secrets        func() (map[fileID]bool, error)
}

// Open returns a Sandbox whose waits and walks end with ctx.
func (p Policy) Open(ctx context.Context) (*Sandbox, error) {
	root, err := os.OpenRoot(p.Workspace)
	if err != nil {
		return nil, fmt.Errorf("cannot open the workspace: %w", err)
	}
	s := &Sandbox{ctx: ctx, policy: p, root: root}
	s.hidden = sync.OnceValue(func() []place {
		places := append(p.Hidden(), secretTargets(p.Workspace)...)
		if p.Denied != nil {
			places = append(places, p.Denied(ctx)...)
		}
		return survey(places)
	})
	s.closed = sync.OnceValue(func() []place { return survey(p.Closed()) })
	s.secrets = sync.OnceValues(s.linkedSecrets)
	return s, nil
}

// Close releases the workspace. Files that are open stay usable.
func (s *Sandbox) Close() error { return s.root.Close() }

// Hides reports whether a tool must not show a path, which is relative to the
// workspace: it is a secret, or a deny rule covers it. The path is judged by its
// spelling and need not exist, as one in a diff may not.
func (s *Sandbox) Hides(rel string) bool {
	return s.judge(filepath.Join(s.policy.Workspace, rel), reading) != nil
}

// A File is a regular file of the workspace, open for reading.
type File struct {
	*os.File
	Info fs.FileInfo
}

// Read opens a regular file. It never waits on a pipe or opens a device.
func (s *Sandbox) Read(name string) (*File, error) { return s.open(name, reading) }

// ReadForChange is Read with the refusals of Replace, for a preview.
func (s *Sandbox) ReadForChange(name string) (*File, error) { return s.open(name, changing) }

func (s *Sandbox) open(name string, mode access) (*File, error) {
	path, err := s.locate(name, mode)
	if err != nil {
		return nil, explain(name, err)
	}
	file, err := s.openPath(path, mode)
	return file, explain(name, err)
}

// openPath opens a file, given by locate, without following a link.
func (s *Sandbox) openPath(path string, mode access) (*File, error) {
	dir, err := s.enter(filepath.Dir(path), mode, false)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return s.openIn(dir, filepath.Base(path), mode)
}

// enter opens a folder, given by locate, without following a link.
func (s *Sandbox) enter(path string, mode access, create bool) (*os.Root, error) {
	dir, err := s.root.OpenRoot(".")
	if err != nil || path == "." {
		return dir, err
	}
	for name := range strings.SplitSeq(path, "/") {
		child, err := s.enterChild(dir, name, mode, create)
		dir.Close()
		if err != nil {
			return nil, err
		}
		dir = child
	}
	return dir, nil
}

func (s *Sandbox) enterChild(dir *os.Root, name string, mode access, create bool) (*os.Root, error) {
	seen, err := dir.Lstat(name)
	if create && errors.Is(err, fs.ErrNotExist) {
		if err := s.mkdir(dir, name); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
		seen, err = dir.Lstat(name)
	}
	switch {
	case err != nil:
		return nil, err
	case seen.Mode().Type() == fs.ModeSymlink:
		return nil, errSwapped
	case !seen.IsDir():
		return nil, syscall.ENOTDIR
	}
	if err := s.judgeIdentity(seen, mode); err != nil {
		return nil, err
	}
	child, err := dir.OpenRoot(name + "/.") // a bare name would block, were it now a pipe
	if err != nil {
		return nil, err
	}
	if opened, err := child.Stat("."); err != nil || !os.SameFile(seen, opened) {
		child.Close()
		return nil, errSwapped
	}
	return child, nil
}

// openIn opens the regular file of that name in dir, unless it is a protected
// file under another name.
func (s *Sandbox) openIn(dir *os.Root, name string, mode access) (*File, error) {
	if seen, err := dir.Lstat(name); err != nil {
		return nil, err
	} else if err := checkRegular(seen); err != nil {
		return nil, err
	}
	folder, err := dir.Open(".")
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	fd, err := openAt(int(folder.Fd()), name, 0)
	if err != nil {
		return nil, err
	}
	file := &File{File: os.NewFile(uintptr(fd), name)}
	if file.Info, err = file.Stat(); err == nil {
		err = s.judgeFile(file.Info, mode)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}
