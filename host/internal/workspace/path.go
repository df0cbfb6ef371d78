package workspace

import (
	"path/filepath"
	"strings"
	"syscall"

	"jaigent/host/x/fspath"
	"jaigent/host/x/realpath"
)

const maxPathBytes = 4096

// locate resolves name, judges it and returns it relative to the workspace.
func (ws *Workspace) locate(name string, mode access) (string, error) {
	path, err := ws.absolute(name)
	if err != nil {
		return "", err
	}
	path, links, err := realpath.Resolve(path)
	if err != nil {
		return "", err
	}
	return ws.admit(path, links, mode)
}

// absolute does not clean its result: what .. means depends on the links before it.
func (ws *Workspace) absolute(name string) (string, error) {
	switch rest, atHome := fspath.CutHome(name); {
	case len(name) > maxPathBytes:
		return "", syscall.ENAMETOOLONG
	case strings.ContainsRune(name, 0):
		return "", &reason{text: "holds a NUL character, which no path can"}
	case atHome && ws.policy.UserHome != "":
		return ws.policy.UserHome + rest, nil
	case filepath.IsAbs(name):
		return name, nil
	}
	return ws.policy.Workspace + "/" + name, nil
}

// admit judges a resolved path and the links that led to it.
func (ws *Workspace) admit(path string, links []string, mode access) (string, error) {
	rel, inside := within(ws.policy.Workspace, path)
	if !inside {
		return "", refusal("is outside the workspace, or a link that leaves it; use a path inside %s", ws.policy.Workspace)
	}
	for _, link := range links {
		if _, inside := within(ws.policy.Workspace, link); inside {
			if err := ws.judge(link, mode); err != nil {
				return "", err
			}
		}
	}
	return rel, ws.judge(path, mode)
}

// within returns path relative to dir, if it is dir or below it. Both are clean.
func within(dir, path string) (string, bool) {
	if dir == path {
		return ".", true
	}
	return strings.CutPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}

// withinFold is within as a file system that ignores letter case sees it.
func withinFold(dir, path string) (string, bool) {
	for dir = strings.TrimSuffix(dir, "/"); dir != ""; {
		var want, got string
		want, dir, _ = strings.Cut(dir, "/")
		got, path, _ = strings.Cut(path, "/")
		if !strings.EqualFold(want, got) {
			return "", false
		}
	}
	return strings.TrimPrefix(path, "/"), true
}
