package cli

import (
	"context"
	"errors"
	"fmt"

	"jaigent/cli/internal/agent"
	"jaigent/cli/internal/provider"
	"jaigent/cli/internal/terminal"
)

// ask runs one turn, saving at each step. The turn ends with turn, and the whole
// chat with ctx.
func (c *chat) ask(ctx, turn context.Context, prompt string) error {
	view := c.newProgress(c.current, c.current.Stream && terminal.Is(c.stdout))
	events := view.events()
	events.History = func(history []provider.Message) { _ = c.save(history) } // the last save reports
	if c.editor != nil {
		fmt.Fprint(c.editor.Out, c.style(c.editor.Out).Dim("…")+"\r") // until the reply overwrites it
	}
	result, err := c.agent.Run(c.beginTurn(turn), agent.Turn{Prompt: prompt, History: c.session.Messages, Events: events})
	if turn.Err() != nil && c.editor != nil && !view.midLine {
		fmt.Fprint(c.editor.Out, "\r\x1b[K") // over the terminal's own ^C
	}
	view.endLine()
	if err == nil && !view.streaming {
		err = c.printText(result.Answer)
	}
	if c.current.ShowCost && result.Usage.Total() > 0 {
		c.aside(costLine(result))
	}
	// A prompt that got nowhere is taken back. Left in, it would be acted on in
	// the next turn, or be refused again.
	history := result.History
	if last := len(history) - 1; err != nil && ctx.Err() == nil && last >= 0 && history[last].Role == provider.RoleUser && history[last].Text == prompt {
		history = history[:last]
	}
	c.session.Spend(result.Usage, result.Cost)
	saveErr := c.save(history)
	if saveErr != nil && errors.Is(err, context.Canceled) {
		return saveErr // which "Cancelled" would hide
	}
	return errors.Join(err, saveErr)
}

// save makes history the chat's, and writes it down.
func (c *chat) save(history []provider.Message) error {
	s, before := c.session, c.session.ID
	s.Messages, s.Provider, s.Model, s.Workspace = history, c.current.Provider, c.current.Model, c.current.Workspace
	if c.noSave {
		return nil
	}
	err := c.store.Save(s)
	if c.unsaved = err != nil; c.unsaved {
		return fmt.Errorf("the chat is not saved: %w\nJAIGENT_SESSION_DIR chooses another folder, and --no-save none", err)
	}
	if before != "" && s.ID != "" && s.ID != before {
		c.report(fmt.Sprintf("%s was changed elsewhere, so this chat goes on as %s", before, s.ID))
	}
	return nil
}
