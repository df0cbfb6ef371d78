package cli

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"jaigent/cli/internal/schedule"
)

// taskOptions are the flags that schedule add and schedule edit both have.
type taskOptions struct {
	every                  placedValue
	tz, timeout, onFailure string
	readOnly, asJSON       bool
}

func (o *taskOptions) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringP("every", "e", "", "the `interval` between runs")
	o.every = placedValue{Value: flags.Lookup("every").Value, flags: flags}
	flags.Lookup("every").Value = &o.every
	flags.StringVar(&o.tz, "tz", "", "the time `zone` of the interval, such as Europe/Madrid (default: yours)")
	flags.StringVar(&o.timeout, "timeout", "", "stop a run after this `time`, such as 90 (seconds) or 2h (default 30m)")
	flags.BoolVar(&o.readOnly, "read-only", false, "offer the task only tools that change nothing")
	flags.StringVar(&o.onFailure, "on-failure", "", "run this shell `command` after an error, with $JAIGENT_TASK_ID and $JAIGENT_TASK_ERROR")
	flags.BoolVar(&o.asJSON, "json", false, "print the task as JSON")
	_ = cmd.RegisterFlagCompletionFunc("every", completeIntervals) // fails only for an unknown flag
}

// applyTaskOptions gives task the options, and the flags that tasks remember,
// that are on the command line. It leaves the rest of task alone.
func (a *app) applyTaskOptions(task *schedule.Task, o *taskOptions, flags *pflag.FlagSet) (err error) {
	if flags.Changed("every") {
		task.Interval = o.every.String()
	}
	if flags.Changed("tz") {
		if task.TimeZone, _, err = a.scheduleZone(o.tz); err != nil {
			return err
		}
	}
	if flags.Changed("timeout") {
		if task.Timeout, err = parseSeconds("--timeout", o.timeout); err != nil {
			return err
		}
	}
	if flags.Changed("read-only") {
		task.ReadOnly = o.readOnly
	}
	if flags.Changed("on-failure") {
		if task.OnFailure = strings.TrimSpace(o.onFailure); task.OnFailure == "" {
			return usageErrorf("--on-failure is empty; give it a command, or drop the task's with 'schedule edit ID --unset on-failure'")
		}
	}
	return a.rememberFlags(task, flags)
}

func (a *app) rememberFlags(task *schedule.Task, flags *pflag.FlagSet) error {
	overrides, err := a.flags.overrides()
	if err != nil {
		return err
	}
	for _, name := range schedule.FlagNames() {
		if !flags.Changed(name) {
			continue
		}
		values := []string{flags.Lookup(name).Value.String()}
		if flags.Lookup(name).Value.Type() == "strings" {
			values = strings.Split(overrides[name], "\n")
		}
		task.Flags = task.Flags.With(name, values...)
	}
	return nil
}
