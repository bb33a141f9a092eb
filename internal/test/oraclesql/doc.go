// Package oraclesql has only tests. They collect every statement that bpmtop can send to Oracle, for every engine, and
// validate each with a third-party grammar and a list of allowed functions. They are excluded under the race detector,
// which makes SQLite ten times slower, so .ci/run runs them separately.
package oraclesql
