package plugin

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"jaigent/host/x/pyfind"
	"jaigent/host/x/store"
	"jaigent/host/x/textfile"
	"jaigent/registry/x/suggest"
)

const trustVersion = 1

// trustFile is the user's record of the project code that may run in strict mode.
type trustFile struct {
	Version int `json:"version"`
	// Workspaces maps a workspace, and a plugin's name or .venv, to a digest.
	Workspaces map[string]map[string]string `json:"workspaces"`
}

func parseTrustFile(path string, data []byte) (trustFile, error) {
	file := trustFile{Version: trustVersion}
	if len(data) > 0 {
		if err := json.Unmarshal([]byte(textfile.Decode(data)), &file); err != nil {
			return file, fmt.Errorf("%s is damaged (%w); mend or delete it, then trust the plugins again", path, err)
		}
	}
	if file.Version > trustVersion {
		return file, fmt.Errorf("%s was written by a newer jaigent; upgrade to use it", path)
	}
	if file.Workspaces == nil {
		file.Workspaces = make(map[string]map[string]string)
	}
	return file, nil
}

func readRecords(cfg Config) (map[string]string, error) {
	data, err := os.ReadFile(cfg.TrustFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	file, err := parseTrustFile(cfg.TrustFile, data)
	return file.Workspaces[cfg.Workspace], err
}

func updateRecords(cfg Config, change func(records map[string]string) error) error {
	return store.Update(cfg.TrustFile, store.Private, func(old []byte) ([]byte, error) {
		file, err := parseTrustFile(cfg.TrustFile, old)
		if err != nil {
			return nil, err
		}
		records := make(map[string]string)
		maps.Copy(records, file.Workspaces[cfg.Workspace])
		if err := change(records); err != nil {
			return nil, err
		}
		if file.Workspaces[cfg.Workspace] = records; len(records) == 0 {
			delete(file.Workspaces, cfg.Workspace)
		}
		data, err := json.MarshalIndent(file, "", "  ")
		return append(data, '\n'), err
	})
}

// Trust records the named project plugin as it is now, or all of them if name
// is "", and the project's virtualenv with them. It returns the paths recorded.
func Trust(cfg Config, name string) ([]string, error) {
	files, err := scan(cfg.ProjectDir, Project)
	if err != nil {
		return nil, err
	}
	files = slices.CompactFunc(files, func(a, b File) bool { return a.Name == b.Name })
	if name != "" {
		f, err := pick(files, name)
		if err != nil {
			return nil, fmt.Errorf("%w (only the project's plugins need trust)", err)
		}
		files = []File{f}
	}
	var paths []string
	digests := make(map[string]string)
	for _, f := range files {
		f.read()
		digests[f.Name] = cfg.trustRecord(f)
		paths = slices.Concat(paths, []string{f.Path}, f.helpers, cfg.folders(f))
	}
	if venv := filepath.Join(cfg.Workspace, venvName); pyfind.IsVenv(venv) {
		digests[venvName] = venvDigest(venv)
		paths = append(paths, venv)
	}
	if len(paths) == 0 {
		return nil, nil
	}
	slices.Sort(paths)
	return slices.Compact(paths), updateRecords(cfg, func(records map[string]string) error {
		maps.Copy(records, digests)
		return nil
	})
}

// Requests words what a plugin asks for beyond the workspace's files.
func Requests(cfg Config, f File) []string {
	f.read()
	return cfg.requests(f)
}

// Untrust forgets the named project plugin, or all of them if name is "". The
// virtualenv goes with the last. It returns the names forgotten.
func Untrust(cfg Config, name string) (forgotten []string, err error) {
	err = updateRecords(cfg, func(records map[string]string) error {
		forgotten = slices.Sorted(maps.Keys(records))
		if name = foldName(name); name != "" {
			if records[name] == "" {
				return fmt.Errorf("no plugin %q is trusted in this workspace%s", name, suggest.Hint(name, forgotten))
			}
			if onlyVenvLeft := len(records) == 2 && records[venvName] != ""; !onlyVenvLeft || name == venvName {
				forgotten = []string{name}
			}
		}
		for _, name := range forgotten {
			delete(records, name)
		}
		return nil
	})
	return forgotten, err
}
