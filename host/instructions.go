package host

import "jaigent/host/internal/plugin"

// MayHaveInstructions reports, without running anything, whether Open may give
// a registry with Instructions. Only FastMCP and MCP SDK servers have them.
func MayHaveInstructions(settings Settings) bool {
	return plugin.HasServers(pluginConfig(settings, Options{}))
}
