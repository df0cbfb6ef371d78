package cli

import (
	"strings"

	"github.com/spf13/cobra"
)

// The keys of the annotations in which a command declares what it does with
// --dry-run, a flag that every command parses.
const (
	dryRunKey       = "dry-run"
	dryRunAdviceKey = "dry-run-advice" // what a refusal says next
)

// Each command has one of these as its Annotations.
var (
	// obeysDryRun is for a command that holds its changes back, or those of its tools.
	obeysDryRun = map[string]string{dryRunKey: "obeyed"}
	// refusesDryRun is for a command that changes something and has no dry run.
	refusesDryRun = map[string]string{dryRunKey: "refused", dryRunAdviceKey: "--dry-run is for the agent's tool calls"}
	// tasksRefuseDryRun is refusesDryRun for a command that sets up or runs tasks.
	tasksRefuseDryRun = map[string]string{dryRunKey: "refused", dryRunAdviceKey: "add a task with --read-only to keep it from changing anything"}
	// ignoresDryRun is for a command that only reads, and for the few that 0.6.0
	// ran in spite of the flag.
	ignoresDryRun = map[string]string{dryRunKey: "ignored"}
)

func isDryRun(cmd *cobra.Command) bool {
	dry, _ := cmd.Flags().GetBool("dry-run")
	return dry
}

// checkDryRun stops a command that would change something in spite of --dry-run.
func checkDryRun(cmd *cobra.Command, _ []string) error {
	if isDryRun(cmd) && cmd.Annotations[dryRunKey] == "refused" {
		name := strings.TrimPrefix(cmd.CommandPath(), cmd.Root().Name()+" ")
		return usageErrorf("%s has no dry run, so nothing was changed; %s", name, cmd.Annotations[dryRunAdviceKey])
	}
	return nil
}
