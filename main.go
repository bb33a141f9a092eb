// Bpmtop is a terminal operations console for workflow engines.
package main

import (
	"os"

	"bpmtop/internal/cli"
)

func main() { os.Exit(cli.Run()) }
