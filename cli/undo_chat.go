package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"sync"

	"jaigent/cli/internal/provider"
	"jaigent/host"
	"jaigent/host/x/undo"
)

// unsavedChat stands for the id of a chat that has none.
var unsavedChat = sync.OnceValue(func() string { return "unsaved-" + strings.ToLower(rand.Text()[:8]) })

// hasOwnCommand reports whether the user has a command of this name. /undo and
// /diff are not reserved, since people had such commands first.
func (c *chat) hasOwnCommand(name string) bool {
	return slices.ContainsFunc(c.host.Library().Commands(), func(command host.Command) bool { return strings.EqualFold(command.Name, name) })
}

// beginTurn returns a context whose file changes are undone together. A chat
// gets its id at its first save, which comes before any change.
func (c *chat) beginTurn(ctx context.Context) context.Context {
	session := c.session
	return undo.Begin(ctx, func() string { return "chat " + cmp.Or(session.ID, unsavedChat()) })
}

// lastChanges returns this chat's last turn that has changes to undo. Other runs
// in the workspace are passed over: they may have come later, unseen.
func (c *chat) lastChanges() (*undo.Run, error) {
	runs, err := c.undoRuns(c.host.Settings())
	if err != nil {
		return nil, err
	}
	for _, run := range runs {
		if run.Source == "chat "+cmp.Or(c.session.ID, unsavedChat()) && !run.Undone() {
			return run, nil
		}
	}
	c.notify("This chat has no file changes to undo; 'jaigent undo --list' has those of other runs. " + undoCoverage)
	return nil, nil
}

func (c *chat) diffTurn(context.Context, string) error {
	run, err := c.lastChanges()
	if run == nil {
		return err
	}
	return c.printRunDiff(run, false)
}

func (c *chat) undoTurn(ctx context.Context, argument string) error {
	if argument != "" && argument != "--force" {
		return errors.New("/undo takes only --force; 'jaigent undo ID' takes back another run")
	}
	run, err := c.lastChanges()
	if run == nil {
		return err
	}
	outcome, err := run.Undo(ctx, argument != "", c.notify)
	err = errors.Join(err, c.printText(describeOutcome(outcome)))
	c.aside(undoCoverage)

	var restored []string
	for _, step := range outcome.Steps {
		if step.Done {
			restored = append(restored, step.Path)
		}
	}
	if len(restored) > 0 { // or the model would build on changes that are gone
		note := provider.Message{Role: provider.RoleUser, Text: "I have undone your latest changes to these paths: " + strings.Join(restored, ", ")}
		err = errors.Join(err, c.save(append(slices.Clone(c.session.Messages), note)))
	}
	return errors.Join(err, undoShortfall(outcome, "/undo --force"))
}
