package main

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var peakRSSPattern = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// readPeakMemory returns the peak resident set size of pid in megabytes, or 0 if it has exited or this is not Linux.
func readPeakMemory(pid int) int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	match := peakRSSPattern.FindSubmatch(status)
	if match == nil {
		return 0
	}
	kilobytes, _ := strconv.Atoi(string(match[1]))
	return kilobytes >> 10
}

// readServerCPU returns the CPU time of the server's closed sessions and their workers, or 0 if this is not Linux.
// Unlike elapsed time, it is largely independent of other load on the machine.
func (s *dataset) readServerCPU(ctx context.Context) time.Duration {
	time.Sleep(100 * time.Millisecond) // allows the last session's backend process to exit
	var stat string
	const query = `SELECT pg_read_file('/proc/' || split_part(pg_read_file('postmaster.pid'), E'\n', 1) || '/stat')`
	err := s.adminConn.QueryRow(ctx, query).Scan(&stat)
	if err != nil {
		return 0
	}
	fields := strings.Fields(stat)
	userTicks, _ := strconv.Atoi(fields[15]) // cutime and cstime, in hundredths of a second
	systemTicks, _ := strconv.Atoi(fields[16])
	return time.Duration(userTicks+systemTicks) * 10 * time.Millisecond
}
