package plugin

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"jaigent/host/x/store"
	"jaigent/host/x/textfile"
)

const hooksVersion = 1

// hookFile is the user's record of the plugins that had hooks when they last loaded.
type hookFile struct {
	Version int                   `json:"version"`
	Plugins map[string]hookRecord `json:"plugins"` // by path
}

type hookRecord struct {
	Globs []string `json:"globs"`
	// Toolless is the digest of the plugin's stamp, if it had no tools then.
	Toolless string `json:"toolless,omitempty"`
}

func parseHookFile(path string, data []byte) (hookFile, error) {
	file := hookFile{Version: hooksVersion}
	if len(data) > 0 {
		if err := textfile.Unmarshal(data, &file); err != nil {
			return hookFile{}, fmt.Errorf("%s is damaged (%w); mend or delete it", path, err)
		}
	}
	if file.Version > hooksVersion {
		return hookFile{}, fmt.Errorf("%s was written by a newer jaigent; upgrade to use it", path)
	}
	if file.Plugins == nil {
		file.Plugins = make(map[string]hookRecord)
	}
	return file, nil
}

func readHookRecords(path string) (map[string]hookRecord, error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	file, err := parseHookFile(path, data)
	return file.Plugins, err
}

// writeHookRecord stores the record of one plugin, or deletes it if it has no globs.
func writeHookRecord(path, plugin string, record hookRecord) error {
	return store.Update(path, store.Private, func(old []byte) ([]byte, error) {
		file, err := parseHookFile(path, old)
		if err != nil {
			return nil, err
		}
		if file.Plugins[plugin] = record; len(record.Globs) == 0 {
			delete(file.Plugins, plugin)
		}
		data, err := json.MarshalIndent(file, "", "  ")
		return append(data, '\n'), err
	})
}
