package oracle

import "os"

// DetachOutput returns the standard output and error of the process, and sets os.Stdout and os.Stderr to the null
// device. go-ora prints warnings and query ids to them, which would corrupt the screen or a listing. Call it at
// startup. The runtime still reports a crash, since it does not use those variables.
func DetachOutput() (stdout, stderr *os.File) {
	stdout, stderr = os.Stdout, os.Stderr
	if devNull, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0); err == nil {
		os.Stdout, os.Stderr = devNull, devNull
	}
	return stdout, stderr
}
