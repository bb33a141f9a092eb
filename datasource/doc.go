// Package datasource defines the engine-independent model, and the interfaces that read and modify it. It contains
// no SQL, no engine-specific code and no polling.
//
// Start at Source (source.go), which has all reads, and Writer (write.go), which has all writes. Most other files
// define one reader interface with its types. These packages are built on it:
//
//   - poll limits and schedules background reads.
//   - monitor keeps the live counts.
//   - eventstream derives instance events.
//   - report computes statistics.
package datasource
