package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/hashicorp/go-hclog"

	"jaigent/cli/internal/policy"
	"jaigent/cli/internal/terminal"
	"jaigent/host"
	"jaigent/host/x/fspath"
	"jaigent/host/x/wait"
	"jaigent/registry"
	"jaigent/registry/x/jsontext"
)

// An app is what every command shares.
type app struct {
	stdin, stdout, stderr *os.File
	environ               []string
	flags                 sharedFlags
	signals               signals
}

// settings resolves the settings and shows their notices. Call it once.
func (a *app) settings() (host.Settings, error) {
	flags, err := a.flags.overrides()
	if err != nil {
		return host.Settings{}, err
	}
	settings, err := host.LoadSettings(flags, a.environ)
	for _, notice := range settings.Notices {
		a.notify(notice)
	}
	return settings, err
}

// open loads the tools and plugins; the caller closes the host. A plugin can
// change the current directory, so make paths from the user absolute first.
func (a *app) open(ctx context.Context, settings host.Settings, opts host.Options) (*host.Host, error) {
	if opts.Notify == nil {
		opts.Notify = a.notify
	}
	if opts.Logger == nil {
		opts.Logger = a.logger(settings)
	}
	return host.Open(ctx, settings, opts)
}

// openFace is open for a command that calls tools.
func (a *app) openFace(ctx context.Context, settings host.Settings, face policy.Face) (*host.Host, error) {
	if face.Notify == nil {
		face.Notify = a.notify
	}
	if face.Logger == nil {
		face.Logger = a.logger(settings)
	}
	return policy.Open(ctx, settings, face)
}

// openForShell opens the host for the user's own shell, which needs no approval.
// It starts no MCP server.
func (a *app) openForShell(ctx context.Context) (*host.Host, error) {
	settings, err := a.settings()
	if err != nil {
		return nil, err
	}
	return a.openFace(ctx, settings, policy.Face{Caller: registry.Caller{Name: policy.Shell}})
}

// watchHost reloads h as its files are saved, until ctx ends or stop is called.
func watchHost(ctx context.Context, h *host.Host, changed func(host.Change)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() { h.Watch(ctx, changed) })
	return func() {
		cancel()
		watcher.Wait()
	}
}

// maxInput bounds standard input.
const maxInput = 16 << 20

// readStdin reads standard input to its end, or until ctx ends.
func (a *app) readStdin(ctx context.Context) ([]byte, error) {
	data, err := wait.For(ctx, func() ([]byte, error) { return io.ReadAll(io.LimitReader(a.stdin, maxInput+1)) })
	if len(data) > maxInput {
		return nil, errors.New("standard input is larger than the limit of 16 MB")
	}
	return data, err
}

func (a *app) logger(settings host.Settings) hclog.Logger {
	return hclog.New(&hclog.LoggerOptions{
		Name:       "jaigent",
		Level:      hclog.LevelFromString(settings.LogLevel),
		JSONFormat: settings.LogJSON,
		Output:     a.stderr,
	})
}

// notify shows the user one line on standard error.
func (a *app) notify(message string) { fmt.Fprintln(a.stderr, terminal.Line(message)) }

// style returns the colours to use on file: none, unless it is a terminal.
func (a *app) style(file *os.File) terminal.Style {
	return terminal.NewStyle(file, a.flags.noColor)
}

// printJSON writes the one value that --json promises.
func (a *app) printJSON(value any) error {
	text, err := jsontext.Indented(value)
	if err != nil {
		return err
	}
	_, err = a.stdout.WriteString(terminal.JSON(string(text)))
	return err
}

// printText writes text that we did not write ourselves, ending it with a
// newline. A pipe gets it unchanged; a terminal, without control characters.
func (a *app) printText(text string) error {
	if terminal.Is(a.stdout) {
		text = terminal.Text(text)
	}
	if text != "" && text[len(text)-1] != '\n' {
		text += "\n"
	}
	_, err := a.stdout.WriteString(text)
	return err
}

// printTable writes a table to standard output.
func (a *app) printTable(table *terminal.Table) error {
	return table.Print(a.stdout, a.style(a.stdout))
}

// fromWorkspace shortens a path inside the workspace.
func fromWorkspace(settings host.Settings, path string) string {
	if relative, inside := fspath.Below(settings.Workspace, path); inside {
		return relative
	}
	return path
}
