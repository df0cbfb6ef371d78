package cli

import (
	"fmt"
	"time"

	"jaigent/host"
)

// checkPluginSetup adds what the kernel enforces, and the plugins' environments.
func (d *diagnosis) checkPluginSetup(settings host.Settings) {
	d.Sandbox = new(host.KernelConfinement(settings))
	environments, err := host.PluginEnvironments(settings)
	if err != nil {
		d.add(err.Error(), "make it a folder that you can read")
	}
	d.Environments = append(d.Environments, environments...)
}

func describeEnvironment(workspace string, env host.PluginEnvironment) string {
	plugin := fromWorkspace(host.Settings{Workspace: workspace}, env.Plugin)
	switch env.State {
	case "built":
		return fmt.Sprintf("%s: built with %s on %s, %s", plugin, env.Installer, env.Synced.Local().Format(time.DateOnly), env.Python)
	case "unused":
		return plugin + ": unused; 'jaigent plugins sync' removes it"
	}
	return fmt.Sprintf("%s: %s; 'jaigent plugins sync' builds it", plugin, env.State)
}
