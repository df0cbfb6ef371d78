package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"jaigent/cli/internal/approval"
	"jaigent/cli/internal/price"
	"jaigent/cli/internal/session"
	"jaigent/cli/internal/terminal"
	"jaigent/registry/x/suggest"
)

// A chatAction is a slash command of the chat's own. host keeps their names
// from the user's commands.
type chatAction struct {
	name, argument, help string
	run                  func(c *chat, ctx context.Context, argument string) error
	choices              func(c *chat) []string
}

// approvalModes go from the least that is allowed to the most.
func approvalModes(*chat) []string {
	return []string{string(approval.DryRun), string(approval.Ask), string(approval.Auto)}
}

func chatActions() []chatAction {
	return []chatAction{
		{"help", "", "Show this list", (*chat).help, nil},
		{"tools", "", "List the tools", (*chat).listTools, nil},
		{"commands", "", "List your own commands", (*chat).listCommands, nil},
		{"skills", "", "List the skills", (*chat).listSkills, nil},
		{"model", "[NAME]", "Show or change the model", (*chat).model, nil},
		{"approve", "[MODE]", "Show or change approval: ask, auto or dry-run", (*chat).approve, approvalModes},
		{"cost", "", "Show this chat's tokens and cost", (*chat).cost, nil},
		{"diff", "", "Show the file changes of the last turn that made any", (*chat).diffTurn, nil},
		{"undo", "[--force]", "Take back those changes", (*chat).undoTurn, nil},
		{"compact", "", "Replace the earlier messages with a summary", (*chat).compact, nil},
		{"reset", "", "Start a new chat", (*chat).reset, nil},
		{"reload", "", "Take in changed files, and retry failed plugins", (*chat).reload, nil},
		{"resume", "[ID]", "Switch to a saved chat, or to the one before", (*chat).resume, (*chat).otherChats},
		{"exit", "", "Leave; so does /quit", func(*chat, context.Context, string) error { return errLeave }, nil},
	}
}

func splitEntry(entry string) (word, argument string) {
	word = strings.TrimSpace(entry)
	if end := strings.IndexFunc(word, unicode.IsSpace); end >= 0 {
		return word[:end], strings.TrimSpace(word[end:])
	}
	return word, ""
}

func findChatAction(entry string) (_ chatAction, argument string, ok bool) {
	word, argument := splitEntry(entry)
	word = strings.ToLower(word)
	if word == "/quit" || argument == "" && (word == "exit" || word == "quit") {
		word = "/exit"
	}
	for _, action := range chatActions() {
		if word == "/"+action.name {
			return action, argument, true
		}
	}
	return chatAction{}, "", false
}

func (c *chat) commandNames() (names []string) {
	for _, action := range chatActions() {
		names = append(names, "/"+action.name)
	}
	for _, command := range c.host.Library().Runnable() {
		names = append(names, "/"+command.Name)
	}
	return names
}

func (c *chat) unknownCommand(entry string) error {
	word, _ := splitEntry(entry)
	hint := suggest.Hint(word, c.commandNames())
	if hint == "" {
		hint = "; /help lists the commands"
	}
	return fmt.Errorf("unknown command %q%s", word, hint)
}

func (c *chat) help(context.Context, string) error {
	table := terminal.NewTable("Command", "Description")
	for _, action := range chatActions() {
		table.Add("/"+action.name+" "+action.argument, action.help)
	}
	for _, command := range c.host.Library().Runnable() {
		table.Add("/"+command.Name, command.Description+" "+command.ArgumentHint)
	}
	if err := c.printTable(table); err != nil || c.editor == nil {
		return err
	}
	return c.printText(`
Tab completes a command. Up, Down and Ctrl-R recall what you typed.
Alt-Enter, or \ and Enter, starts a new line; a paste keeps its own.
Ctrl-C cancels a turn, and Ctrl-D leaves.`)
}

func (c *chat) listTools(context.Context, string) error {
	return c.printTools(c.host.Registry().Tools())
}

func (c *chat) listCommands(context.Context, string) error {
	library := c.host.Library()
	defer c.reportProblems(c.current, library.CommandProblems())
	if len(library.Commands()) == 0 {
		c.notify("No commands yet; 'jaigent commands new NAME' creates one.")
		return nil
	}
	return c.printEntries("Command", "/", commandEntries(library))
}

func (c *chat) listSkills(context.Context, string) error {
	if !c.current.SkillsEnabled {
		c.notify("Skills are switched off (JAIGENT_SKILLS or skills_enabled).")
		return nil
	}
	library := c.host.Library()
	defer c.reportProblems(c.current, library.SkillProblems())
	return c.printEntries("Skill", "", skillEntries(library))
}

func (c *chat) printEntries(heading, prefix string, entries []entryJSON) error {
	table := terminal.NewTable(heading, "Scope", "Description")
	for _, entry := range entries {
		table.Add(prefix+entry.Name, string(entry.Scope), entry.Description+" "+entry.ArgumentHint)
	}
	return c.printTable(table)
}

func (c *chat) model(_ context.Context, name string) error {
	if strings.ContainsFunc(name, unicode.IsSpace) {
		return errors.New("a model's name is one word; to change provider, leave and pass --provider with --resume")
	}
	if name != "" {
		changed := *c.agent
		changed.Model = name
		if err := changed.Check(); err != nil {
			return err
		}
		c.agent, c.current.Model = &changed, name
	}
	return c.printText(fmt.Sprintf("Model: %s (%s)", c.current.Model, c.current.Provider))
}

func (c *chat) approve(_ context.Context, mode string) error {
	if mode = strings.ToLower(mode); mode != "" {
		modes := approvalModes(c)
		// Otherwise a piped page could approve its own writes.
		if !c.attended && slices.Index(modes, mode) > slices.Index(modes, string(c.startMode)) {
			return fmt.Errorf("piped input cannot loosen approval from %s; start the chat with -y or --ask", c.startMode)
		}
		if err := c.approver.SetMode(approval.Mode(mode)); err != nil {
			return err
		}
	}
	return c.printText("Approval: " + string(c.approver.Mode()))
}

func (c *chat) cost(context.Context, string) error {
	s := c.session
	line := fmt.Sprintf("%d tokens in, %d out", s.Usage.Input, s.Usage.Output)
	if s.Cost != nil {
		line += " · about " + price.Format(*s.Cost)
	} else if s.Usage.Total() > 0 {
		line += " · no price is known (JAIGENT_PRICES can give one)"
	}
	if c.current.Budget > 0 {
		line += " · at most " + price.Format(c.current.Budget) + " a turn"
	}
	return c.printText(line)
}

func (c *chat) compact(ctx context.Context, _ string) error {
	before := len(c.session.Messages)
	result, err := c.agent.Compact(ctx, c.session.Messages, c.newProgress(c.current, false).events())
	c.session.Spend(result.Usage, result.Cost)
	if err != nil {
		return err
	}
	if result.Answer == "" {
		c.notify("There is too little to compact.")
		return nil
	}
	kept := len(result.History) - 1
	c.notify(fmt.Sprintf("Compacted %d messages into a summary, and kept the last %d.", before-kept, kept))
	return c.save(result.History)
}

func (c *chat) reset(context.Context, string) error {
	if c.session.ID != "" && !c.noSave {
		c.notify("Started a new chat; '/resume " + c.session.ID + "' returns to the last.")
	} else {
		c.notify("Started a new chat.")
	}
	c.session = &session.Session{}
	return nil
}

func (c *chat) reload(ctx context.Context, _ string) error {
	c.host.Reload(ctx)
	library := c.host.Library()
	c.reportProblems(c.current, slices.Concat(library.SkillProblems(), library.CommandProblems()))
	c.notify(fmt.Sprintf("Reloaded. Tools: %d, skills: %d, commands: %d.", len(c.host.Registry().Tools()), len(library.Skills()), len(library.Commands())))
	for _, plugin := range c.host.Plugins() {
		if plugin.Error != "" {
			c.notify(fmt.Sprintf("The plugin %s still has a problem: %s", plugin.Name, plugin.Error))
		}
	}
	return ctx.Err()
}
