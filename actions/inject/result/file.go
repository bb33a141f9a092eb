package result

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"bpmtop/actions/inject/pace"
	"bpmtop/internal/limitio"
)

const (
	formatVersion = 1
	maxFileBytes  = 64 * limitio.MiB
)

// resultFile is the stored format: a Result and the histograms from which its percentiles are computed.
type resultFile struct {
	Format int `json:"format"`
	Result
	StepBuckets   [][]latencyBucket `json:"step_histograms_us"`
	EngineBuckets []latencyBucket   `json:"engine_histogram_us,omitempty"`
}

// Write encodes r to w as JSON, including the histograms that Merge requires.
func Write(w io.Writer, r Result) error {
	fileData := resultFile{Format: formatVersion, Result: r}
	for _, step := range r.Steps {
		fileData.StepBuckets = append(fileData.StepBuckets, step.Latency.buckets)
	}
	if r.Engine != nil {
		fileData.EngineBuckets = r.Engine.Duration.buckets
	}
	return json.NewEncoder(w).Encode(fileData)
}

// Read decodes the file at path, in the format that Write produces.
func Read(path string) (Result, error) {
	fileContent, err := limitio.ReadFile(path, maxFileBytes)
	if err != nil {
		return Result{}, err
	}
	var fileData resultFile
	err = json.Unmarshal(fileContent, &fileData)
	switch {
	case fileData.Format > formatVersion:
		return Result{}, fmt.Errorf("%s has format %d, but this bpmtop reads format %d: upgrade bpmtop",
			path, fileData.Format, formatVersion)
	case err != nil || fileData.Format != formatVersion || len(fileData.StepBuckets) != len(fileData.Steps):
		return Result{}, fmt.Errorf("%s is not a complete result file written by --results", path)
	}
	for i, buckets := range fileData.StepBuckets {
		fileData.Steps[i].Latency = mergeBuckets(buckets)
	}
	if fileData.Engine != nil {
		fileData.Engine.Duration = mergeBuckets(fileData.EngineBuckets)
	}
	fileData.computeTotals()
	return fileData.Result, nil
}

// Merge combines results, which must have equal steps. The duration spans the earliest start to the latest end.
func Merge(results []Result) (Result, error) {
	if len(results) == 0 {
		return Result{}, errors.New("no results to merge")
	}
	mergedResult := Result{Started: results[0].Started, StopReason: Finished, Failures: []Failure{}}
	for _, step := range results[0].Steps {
		mergedResult.Steps = append(mergedResult.Steps, Step{Name: step.Name})
	}
	var runIDs []string
	for _, shardResult := range results {
		for runID := range strings.SplitSeq(shardResult.Run, "+") {
			if slices.Contains(runIDs, runID) {
				return Result{}, fmt.Errorf("run %s is specified twice", runID)
			}
			runIDs = append(runIDs, runID)
		}
		if !slices.EqualFunc(shardResult.Steps, mergedResult.Steps, func(a, b Step) bool { return a.Name == b.Name }) {
			return Result{}, fmt.Errorf("run %s has different steps from run %s", shardResult.Run, runIDs[0])
		}
		mergedResult.mergeResult(shardResult)
	}
	mergedResult.Run = strings.Join(runIDs, "+")
	mergedResult.computeTotals()
	return mergedResult, nil
}

func (r *Result) mergeResult(otherResult Result) {
	endTime := slices.MaxFunc([]time.Time{r.getEndTime(), otherResult.getEndTime()}, time.Time.Compare)
	if otherResult.Started.Before(r.Started) {
		r.Started = otherResult.Started
	}
	r.Seconds = endTime.Sub(r.Started).Seconds()
	if r.StopReason != Stopped && r.StopReason != CredentialRejected && otherResult.StopReason != Finished {
		r.StopReason = otherResult.StopReason
	}
	r.Shards = append(r.Shards, otherResult.Shards...)
	r.Conversations += otherResult.Conversations
	r.TargetRate += otherResult.TargetRate
	r.Bottleneck = cmp.Or(r.Bottleneck, otherResult.Bottleneck)
	for i, step := range otherResult.Steps {
		r.Steps[i].Counts = r.Steps[i].mergeCounts(step.Counts)
	}
	for _, failure := range otherResult.Failures {
		addToGroup(&r.Failures, failure)
	}
	if otherResult.Engine != nil {
		r.Engine = cmp.Or(r.Engine, &EngineCounts{}).mergeCounts(*otherResult.Engine)
	}
}

func (r Result) getEndTime() time.Time {
	return r.Started.Add(time.Duration(r.Seconds * float64(time.Second)))
}

// MissingShards returns the shards of a sharded run that are absent from r.Shards.
func (r Result) MissingShards() (missingShards []string) {
	var shard pace.Shard
	if len(r.Shards) == 0 || shard.Set(r.Shards[0]) != nil {
		return nil
	}
	for shard.Index = 0; shard.Index < shard.Count; shard.Index++ {
		if !slices.Contains(r.Shards, shard.String()) {
			missingShards = append(missingShards, shard.String())
		}
	}
	return missingShards
}
