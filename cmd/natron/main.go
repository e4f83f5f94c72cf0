// Command natron is Salt's commands in one program. Called through a link named salt, salt-call and
// so on, it is that command.
package main

import (
	"os"

	"natron/cmd/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args)) }
