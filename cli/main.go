// Package cli is the jaigent command line. Each command parses its arguments,
// calls host or a package under internal, and prints.
package cli

import (
	"context"
	"fmt"
	"os"

	"jaigent/pybridge"
)

// Main runs jaigent with args, which leave out the program's name, and returns
// its exit status: 0 done, 1 failed, 2 usage, 78 configuration, 130
// interrupted. It takes over the process's standard streams and signals, so
// call it once and exit.
func Main(args []string) int {
	if err := pybridge.ReserveStdio(); err != nil {
		fmt.Fprintln(os.Stderr, "jaigent:", err)
		return exitFailed
	}
	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr, environ: os.Environ()}
	ctx := a.signals.watch(context.Background())

	root := a.rootCommand()
	keepBarePrompt(root, args)
	root.SetArgs(append([]string{}, args...)) // never nil, which cobra takes for os.Args
	cmd, err := root.ExecuteContextC(ctx)
	return a.exitStatus(ctx, cmd, err)
}
