//go:build !unix

package recovery

import "os/exec"

func isolateProcessGroup(*exec.Cmd) {}
