package main

import (
	"context"
	"time"
)

// standInServer follows a line that imports FastMCP from either framework.
const standInServer = `
mcp = FastMCP("words")


@mcp.tool()
def word_count(path: str) -> str:
    """Count the words in a file."""
    with open(path) as file:
        return f"{len(file.read().split())} words"


if __name__ == "__main__":
    mcp.run()
`

// benchStandIn starts one server file as a plugin, and on its own framework.
func benchStandIn(ctx context.Context, l *lab) (rows []row, err error) {
	const path = ".jaigent/plugins/words.py"
	for _, framework := range []struct{ name, module string }{{"FastMCP", "fastmcp"}, {"official Python SDK", "mcp.server.fastmcp"}} {
		files := mcpWorkspace()
		delete(files, ".jaigent/plugins/wordcount.py")
		files[path] = "from " + framework.module + " import FastMCP\n" + standInServer
		dir, err := l.workspace(files)
		if err != nil {
			return nil, err
		}
		start := func(program, argument string) contender {
			return func() (time.Duration, error) {
				c, took, err := startMCP(l.command(ctx, dir, program, argument))
				if err != nil {
					return 0, err
				}
				defer c.close()
				_, err = c.oneByOne(1)()
				return took, err
			}
		}
		ms, err := race(l.rounds(21), start(l.jaigent, "mcp"), start(l.peer("python"), path))
		if err != nil {
			return nil, err
		}
		rows = append(rows, row{
			Measure: "An unchanged server's start to the first tools/list", Unit: "ms",
			Ours: ms[0], Baseline: framework.name, Theirs: ms[1], AtMost: 1.0 / 15,
		})
	}
	return rows, nil
}
