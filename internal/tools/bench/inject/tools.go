//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"syscall"
	"time"
)

type tool struct {
	name, bodyDescription string
	runTool               func(duration time.Duration) (runResult, error)
}

// runResult is the result of one run of one tool, in which every request succeeded.
type runResult struct {
	requestCount int64
	rate         float64
	cpuTime      time.Duration
	peakBytes    uint64 // peak resident set size
}

const (
	contentTypeHeader = "Content-Type: text/xml; charset=utf-8"
	soapActionHeader  = `SOAPAction: "process"`
)

var threadCountArg = strconv.Itoa(connectionCount)

func (b *bench) listTools() []tool {
	return []tool{
		{
			"bpmtop", "varied, replies checked",
			func(d time.Duration) (runResult, error) { return b.runBpmtop("--duration", d.String()) },
		},
		{"vegeta", "constant", b.runVegeta},
		{"hey", "constant", b.runHey},
		{"wrk", "varied in Lua", b.runWrk},
	}
}

// runPinned runs the command args on b.core, and returns its resource usage and standard output.
func (b *bench) runPinned(args ...string) (runResult, []byte, error) {
	var stderr bytes.Buffer
	cmd := exec.Command("taskset", append([]string{"-c", b.core}, args...)...)
	cmd.Dir, cmd.Stderr = b.dir, &stderr
	cmd.Env = append(os.Environ(), "XDG_STATE_HOME="+b.getPath("state"))
	output, err := cmd.Output()
	if err != nil {
		return runResult{}, nil, fmt.Errorf("%w\n%s", err, &stderr)
	}
	state := cmd.ProcessState
	peakBytes := uint64(state.SysUsage().(*syscall.Rusage).Maxrss) << 10
	return runResult{cpuTime: state.UserTime() + state.SystemTime(), peakBytes: peakBytes}, output, nil
}

func (b *bench) runBpmtop(limitArgs ...string) (runResult, error) {
	toolResult, output, err := b.runPinned(append([]string{
		b.binaryPath, "inject", "--config", "config.toml", "--url", b.url, "--body", "body.xml", "--vary", "orderId",
		"--soap-action", "process", "--threads", threadCountArg, "--max-failed", "0%", "--output", "json", "--yes",
	}, limitArgs...)...)
	if err != nil {
		return toolResult, err
	}
	var report struct {
		OK   int64
		Rate float64
	}
	err = json.Unmarshal(output, &report)
	toolResult.requestCount, toolResult.rate = report.OK, report.Rate
	return toolResult, err
}

// runVegeta generates the report in a second process, so that its cost is not measured.
func (b *bench) runVegeta(duration time.Duration) (runResult, error) {
	toolResult, _, err := b.runPinned("vegeta", "attack", "-targets", "targets", "-body", "body.xml",
		"-header", contentTypeHeader, "-header", soapActionHeader, "-rate", "0", "-workers", threadCountArg,
		"-max-workers", threadCountArg, "-duration", duration.String(), "-output", "results")
	if err != nil {
		return toolResult, err
	}
	_, output, err := b.runPinned("vegeta", "report", "-type", "json", "results")
	if err != nil {
		return toolResult, err
	}
	var report struct {
		Requests            int64
		Throughput, Success float64
	}
	if err = json.Unmarshal(output, &report); err == nil && report.Success < 1 {
		err = fmt.Errorf("some requests failed: the success ratio is %g", report.Success)
	}
	toolResult.requestCount, toolResult.rate = report.Requests, report.Throughput
	return toolResult, err
}

func (b *bench) runHey(duration time.Duration) (runResult, error) {
	return b.runAndParse(duration, "hey", "-z", duration.String(), "-c", threadCountArg, "-m", "POST",
		"-D", "body.xml", "-H", contentTypeHeader, "-H", soapActionHeader, b.url)
}

func (b *bench) runWrk(duration time.Duration) (runResult, error) {
	duration = duration.Truncate(time.Second)
	seconds := strconv.Itoa(int(duration.Seconds()))
	return b.runAndParse(duration, "wrk", "-t", "1", "-c", threadCountArg, "-d", seconds, "-s", "vary.lua", b.url)
}

var (
	ratePattern    = regexp.MustCompile(`Requests/sec:\s*([\d.]+)`)
	failurePattern = regexp.MustCompile(`Error distribution|\[[^2]\d\d\]\s+\d+ responses|Non-2xx|Socket errors`)
)

// runAndParse runs hey or wrk, and parses the request rate from the text output.
func (b *bench) runAndParse(duration time.Duration, args ...string) (runResult, error) {
	toolResult, output, err := b.runPinned(args...)
	if err != nil {
		return toolResult, err
	}
	rateMatch := ratePattern.FindSubmatch(output)
	if rateMatch == nil || failurePattern.Match(output) {
		return toolResult, fmt.Errorf("some requests failed:\n%s", output)
	}
	toolResult.rate, err = strconv.ParseFloat(string(rateMatch[1]), 64)
	toolResult.requestCount = int64(toolResult.rate * duration.Seconds())
	return toolResult, err
}
