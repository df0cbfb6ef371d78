package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/spf13/cobra"

	"jaigent/cli/internal/agent"
	"jaigent/cli/internal/approval"
	"jaigent/cli/internal/lineedit"
	"jaigent/cli/internal/policy"
	"jaigent/cli/internal/session"
	"jaigent/cli/internal/terminal"
	"jaigent/host"
	"jaigent/host/x/conf"
	"jaigent/registry"
)

func (a *app) chatCommand() *cobra.Command {
	c := &chat{app: a}
	var resume string
	cmd := &cobra.Command{
		Use:   "chat [--resume [ID]]",
		Short: "Talk with the agent",
		Long: `Talk with the agent. /help lists the commands, and each turn is saved.

Without a terminal, each line of standard input is a turn.`,
		Example: "  jaigent chat\n  jaigent chat --resume\n  jaigent chat --resume 20270104 --model gpt-6-luna",
		Args: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("resume") {
				return takes("[ID]")(cmd, args)
			}
			if len(args) > 0 {
				return usageErrorf("chat takes no prompt; use 'jaigent run PROMPT' for one task, or --resume ID for a saved chat")
			}
			return nil
		},
		ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
			if !cmd.Flags().Changed("resume") || len(args) > 0 {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return a.completeSession(cmd, args, typed)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				resume = args[0]
			}
			if err := c.configure(resume); err != nil {
				return err
			}
			return c.run(cmd.Context())
		},
	}
	cmd.Flags().StringVar(&resume, "resume", "", "continue the saved chat with this `ID`, or the last one")
	cmd.Flags().Lookup("resume").NoOptDefVal = "last"
	cmd.Flags().BoolVar(&c.noSave, "no-save", false, "save neither the chat nor what is typed")
	cmd.Flags().BoolVar(&c.readOnly, "read-only", false, "offer only the read-only tools")
	a.flags.policy.Register(cmd.Flags())
	return cmd
}

// A chat is one run of the chat command. Only report may be called from other
// goroutines.
type chat struct {
	*app
	noSave   bool
	readOnly bool

	overrides map[string]string // the shared flags
	current   host.Settings     // as /model and /resume have changed them
	store     session.Store
	session   *session.Session
	agent     *agent.Agent
	host      *host.Host
	approver  *approval.Approver
	startMode approval.Mode

	attended bool             // a person is typing
	editor   *lineedit.Editor // nil without a terminal that can be drawn on
	stopTurn atomic.Pointer[context.CancelCauseFunc]
	unsaved  bool // the last save failed
}

// configure does all that can fail over a setting, before any plugin has run.
func (c *chat) configure(resume string) (err error) {
	if c.overrides, err = c.flags.overrides(); err != nil {
		return err
	}
	c.session = &session.Session{}
	if resume != "" {
		config, err := conf.Resolve(c.overrides, c.environ)
		if err != nil {
			return &host.ConfigError{Err: err}
		}
		if c.session, err = sessionStore(config).Load(resume); err != nil {
			return ambiguousIsUsage(err)
		}
		c.restoreWorkspace(config.Workspace)
	}
	c.current, err = c.settingsFor(c.session)
	for _, notice := range c.current.Notices {
		c.notify(notice)
	}
	if err != nil {
		return err
	}
	// A plugin may change the current directory before /resume reads these again.
	c.overrides["workspace"] = c.current.Workspace
	config, _ := conf.Resolve(c.overrides, c.environ) // it has just succeeded
	c.store = sessionStore(config)
	c.agent, err = c.agentFor(c.session, c.current)
	return err
}

func (c *chat) run(ctx context.Context) (err error) {
	read := c.openInput()
	// A chat asks by default, whether its lines are typed or piped.
	c.approver = c.newApprover(c.current, true)
	c.startMode = c.approver.Mode()
	if c.editor != nil && !approval.HasTerminal() {
		c.approver.Prompt = c.askInEditor
	}
	face := policy.Face{Caller: registry.Caller{Name: policy.Chat}, ReadOnly: c.readOnly, Approver: c.approver, Notify: c.report}
	if c.host, err = c.openFace(ctx, c.current, face); err != nil {
		return err
	}
	defer c.host.Close()
	c.equipAgent(c.agent, c.current, c.host)

	defer watchHost(ctx, c.host, c.reportChange)()

	if c.attended {
		c.greet()
		defer c.signals.onInterrupt(c.interrupt)()
	}
	err = c.converse(ctx, read)
	if c.attended && c.session.ID != "" && !c.noSave && !c.unsaved {
		c.aside("To continue: jaigent chat --resume " + c.session.ID)
	}
	return err
}

// errLeave is how /exit ends the chat.
var errLeave = errors.New("leave the chat")

// converse answers entries until they end. A failure does not end the chat, but
// a script learns of it from the exit status.
func (c *chat) converse(ctx context.Context, read func(context.Context) (string, error)) (status error) {
	for ctx.Err() == nil {
		entry, err := read(ctx)
		switch {
		case errors.Is(err, io.EOF):
			return status
		case errors.Is(err, lineedit.ErrInterrupted):
			c.aside("Ctrl-D or /exit leaves the chat.")
			continue
		case err != nil:
			return err
		}
		switch err := c.handle(ctx, entry); {
		case errors.Is(err, errLeave):
			return status
		case errors.Is(err, syscall.EPIPE): // nobody would read the next answer
			return err
		case ctx.Err() != nil:
		case errors.Is(err, context.Canceled):
			c.aside("Cancelled.")
		case err != nil:
			fmt.Fprintln(c.stderr, c.style(c.stderr).Red(terminal.Text(err.Error())))
			if !c.attended {
				status = errReported
			}
		}
	}
	return ctx.Err()
}

// handle answers one entry. Ctrl-C cancels that alone.
func (c *chat) handle(ctx context.Context, entry string) error {
	if strings.TrimSpace(entry) == "" {
		return nil
	}
	if c.editor != nil {
		c.editor.History.Add(c.store.Secrets.Hide(entry))
	}
	turn, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	c.stopTurn.Store(&stop)
	defer c.stopTurn.Store(nil)

	if command, argument, ok := findChatAction(entry); ok && !c.hasOwnCommand(command.name) {
		if command.argument == "" && argument != "" && command.name != "help" {
			return fmt.Errorf("/%s takes no argument", command.name)
		}
		return command.run(c, turn, argument)
	}
	prompt, err := c.host.Library().Expand(entry)
	if errors.Is(err, host.ErrUnknownCommand) {
		return c.unknownCommand(entry)
	} else if err != nil {
		return err
	}
	return c.ask(ctx, turn, prompt)
}

// interrupt ends the turn as if its time were up. A plugin that cannot be
// stopped is then set aside within a second, and /reload can replace it. After
// a plain cancellation it gets half a minute, for the sake of a server's other
// clients, and the next turn would wait for it in silence.
func (c *chat) interrupt() {
	if stop := c.stopTurn.Load(); stop != nil {
		(*stop)(context.DeadlineExceeded)
	}
}

func (c *chat) greet() {
	c.aside(fmt.Sprintf("jaigent %s · %s · %s · %d tools · approval: %s",
		host.Version, c.current.Provider, c.current.Model, len(c.host.Registry().Tools()), c.approver.Mode()))
	c.aside(c.current.Workspace)
	if c.session.ID != "" {
		c.recap()
	}
	c.aside("/help lists the commands. Ctrl-C cancels a turn, and Ctrl-D leaves.")
}

// report shows a remark without disturbing what is being typed.
func (c *chat) report(message string) {
	if c.editor != nil && c.editor.Out == c.stderr {
		c.editor.Print(terminal.Line(message))
	} else {
		c.notify(message)
	}
}

func (c *chat) reportChange(change host.Change) {
	if change.Tools {
		c.report(fmt.Sprintf("Reloaded the tools: there are now %d.", len(c.host.Registry().Tools())))
	}
	if change.Library {
		c.report("Reloaded the skills and commands.")
	}
}

func (c *chat) aside(line string) {
	fmt.Fprintln(c.stderr, c.style(c.stderr).Dim(terminal.Line(line)))
}
