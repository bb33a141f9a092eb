// Package testenv provides real dependencies for tests and benchmarks: PostgreSQL, PgBouncer, the bpmtop binary,
// a terminal and a TCP fault proxy. Package engine adds workflow engines.
package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"testing"
)

// noSkipEnv is the name of an environment variable. If its value is 1, Skip fails the test instead of skipping it.
const noSkipEnv = "BPMTOP_TEST_NO_SKIP"

// Skip skips t and prints the reason, formatted from format and args, even without -v.
func Skip(t testing.TB, format string, args ...any) {
	t.Helper()
	reason := fmt.Sprintf(format, args...)
	if os.Getenv(noSkipEnv) == "1" {
		t.Fatalf("%s, and %s=1 allows no skip", reason, noSkipEnv)
	}
	if !testing.Verbose() {
		printSkipNotice(fmt.Sprintf("skip\t%s: %s\n", t.Name(), reason))
	}
	t.Skip(reason)
}

// SkipIfShort skips t under go test -short, without output. It is called by the server helpers and by each test that
// takes more than about 3 seconds.
func SkipIfShort(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("skipped by -short")
	}
}

// RequireProgram returns the path of program, or skips the test if it is not installed.
func RequireProgram(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		Skip(t, "%s is not installed", program)
	}
	return path
}

func requireUnix(t testing.TB) {
	t.Helper()
	if runtime.GOOS == "windows" {
		Skip(t, "testenv requires Unix")
	}
}

// printSkipNotice writes line to the stderr of the go test process, which discards the output of passing packages.
func printSkipNotice(line string) {
	for _, path := range []string{fmt.Sprintf("/proc/%d/fd/2", os.Getppid()), "/dev/tty"} {
		// In a regular file, go test would overwrite the line.
		if fileInfo, err := os.Stat(path); err != nil || fileInfo.Mode().IsRegular() {
			continue
		}
		if out, err := os.OpenFile(path, os.O_WRONLY, 0); err == nil {
			_, _ = out.WriteString(line)
			_ = out.Close()
			return
		}
	}
}
