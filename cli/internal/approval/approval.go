// Package approval decides whether a tool that is not read-only may run, by a
// fixed mode or by asking the user.
package approval

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"jaigent/cli/internal/agent"
	"jaigent/cli/internal/terminal"
	"jaigent/host/x/rule"
	"jaigent/registry"
)

// A Mode is a policy, named as in the approval setting.
type Mode string

// The modes.
const (
	Ask    Mode = "ask"
	Auto   Mode = "auto"
	DryRun Mode = "dry-run"
)

// A Prompter shows text and then question, and returns the line typed in reply.
// It must return when ctx ends. With context.Canceled it cancels the run; with
// any other error, as at the end of input, it refuses the call.
type Prompter func(ctx context.Context, text, question string) (string, error)

// ErrNoTerminal is a Prompter's error when there is nobody to ask.
var ErrNoTerminal = errors.New("no terminal")

// An Approver is safe for concurrent use, and asks one question at a time.
type Approver struct {
	// Prompt and Style may be changed while no run is under way.
	Prompt Prompter
	Style  terminal.Style
	// Allowed are the rules for calls that need no asking. Set it before any call.
	Allowed rule.Rules

	turn chan struct{} // held while a question is open

	mu     sync.Mutex
	mode   Mode
	always map[string][]rule.Rule // what was approved for good, by the tool's source
}

// New returns an approver that asks on the controlling terminal.
func New(mode Mode, style terminal.Style) *Approver {
	return &Approver{Prompt: askTerminal, Style: style, turn: make(chan struct{}, 1), mode: mode, always: map[string][]rule.Rule{}}
}

// Mode returns the policy in force.
func (a *Approver) Mode() Mode {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.mode
}

// SetMode changes the policy, and forgets every "always".
func (a *Approver) SetMode(mode Mode) error {
	if mode != Ask && mode != Auto && mode != DryRun {
		return fmt.Errorf("unknown approval mode %q; want ask, auto or dry-run", mode)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.mode = mode
	clear(a.always)
	return nil
}

// Approve is a registry.Options.Approve. Its errors are written for the model.
func (a *Approver) Approve(ctx context.Context, tool registry.Tool, args json.RawMessage) error {
	select {
	case a.turn <- struct{}{}:
		defer func() { <-a.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	allowed := a.Allowed
	a.mu.Lock()
	mode := a.mode
	allowed.List = slices.Concat(allowed.List, a.always[tool.Source])
	a.mu.Unlock()
	switch {
	case mode == DryRun:
		return fmt.Errorf("%s was not run: this is a dry run, so say what it would have done instead", tool.Name)
	case mode == Auto, allowed.Allow(tool, args):
		return nil
	}

	text := a.describe(ctx, tool, args)
	always, isCommand := rule.Kind(tool, args)
	switch {
	case !isCommand:
		always = []rule.Rule{{Glob: tool.Name}}
	case len(always) == 0:
		text += a.Style.Dim("  No rule fits this command, so always allows it only once.") + "\n"
	default:
		text += a.Style.Dim("  Always allows "+terminal.Line(rule.Rules{List: always}.String())) + "\n"
	}
	question := a.Style.Yellow("Allow "+tool.Name+"?") + " [y]es, [n]o, [a]lways, [q]uit: "
	for {
		answer, err := a.Prompt(ctx, text, question)
		switch {
		case errors.Is(err, ErrNoTerminal):
			return fmt.Errorf("%s was not run: it needs approval and there is no terminal to ask on; the user can allow it with -y", tool.Name)
		case errors.Is(err, context.Canceled):
			answer = "q"
		case errors.Is(err, io.EOF):
			answer = "n"
		case err != nil:
			return fmt.Errorf("%s was not run: cannot ask for approval: %w", tool.Name, err)
		}
		switch strings.ToLower(strings.TrimSpace(answer)) {
		case "a", "always":
			a.mu.Lock()
			a.always[tool.Source] = append(a.always[tool.Source], always...)
			a.mu.Unlock()
			return nil
		case "y", "yes":
			return nil
		case "q", "quit":
			agent.Abort(ctx)
			fallthrough
		case "", "n", "no":
			return fmt.Errorf("%s was not run: the user refused it", tool.Name)
		}
		text = ""
	}
}

// describe shows all that a call would do. Nothing is shortened, since what is
// left out could be what matters.
func (a *Approver) describe(ctx context.Context, tool registry.Tool, args json.RawMessage) string {
	heading := a.Style.Bold(tool.Name)
	if plugin, ok := strings.CutPrefix(tool.Source, "plugin:"); ok {
		heading += " (plugin " + terminal.Line(plugin) + ")"
	}
	if tool.Dangerous {
		heading += " " + a.Style.Red("cannot be undone")
	}
	var preview string
	if tool.Preview != nil {
		var err error
		if preview, err = tool.Preview(ctx, args); err != nil {
			preview = arguments(args) + "(no preview: " + err.Error() + ")"
		}
	}
	if preview == "" {
		preview = arguments(args)
	}
	lines := []string{heading}
	for line := range strings.Lines(terminal.Text(preview)) {
		switch line = strings.TrimSuffix(line, "\n"); {
		case strings.HasPrefix(line, "+"):
			line = a.Style.Green(line)
		case strings.HasPrefix(line, "-"):
			line = a.Style.Red(line)
		case strings.HasPrefix(line, "@@"):
			line = a.Style.Dim(line)
		}
		lines = append(lines, "  "+line)
	}
	return strings.Join(lines, "\n") + "\n"
}

func arguments(args json.RawMessage) string {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(args, &fields) // the registry has checked that it is an object
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		value := string(fields[name])
		_ = json.Unmarshal(fields[name], &value) // only a string changes
		fmt.Fprintf(&text, "%s: %s\n", terminal.Line(name), strings.ReplaceAll(value, "\n", "\n    "))
	}
	return text.String()
}
