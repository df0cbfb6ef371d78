//go:build cgo

package pybridge

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// savePlan lets the next run of this command begin on python early; headstart.c
// explains that, and the format. Without a plan only time is lost, so a failure
// goes unreported and nothing is synced.
func savePlan(path, cacheKey string, python Interpreter, program Program) {
	if program.Inputs == nil || filepath.Dir(path) != program.CacheDir ||
		!slices.Equal(pythonVariables(program.Env), startingVariables) {
		return
	}
	fields := []string{cacheKey, python.Library, python.Executable}
	own := []string{python.Library, python.Executable, python.Encodings, filepath.Join(python.Executable, "..", "..", "pyvenv.cfg")}
	for _, input := range append(own, program.Inputs...) {
		state := "none"
		if stat := new(syscall.Stat_t); syscall.Stat(input, stat) == nil {
			state = fmt.Sprintf("%d %d.%d", stat.Ino, stat.Ctim.Sec, stat.Ctim.Nsec)
		}
		fields = append(fields, input, state)
	}
	file, err := os.CreateTemp(program.CacheDir, "plan")
	if err != nil {
		return
	}
	_, err = file.WriteString(strings.Join(fields, "\x00") + "\x00end\x00")
	if file.Close() != nil || err != nil || os.Rename(file.Name(), path) != nil {
		_ = os.Remove(file.Name())
	}
}

// startingVariables are the PYTHON* variables that an early start reads.
var startingVariables = pythonVariables(os.Environ())
