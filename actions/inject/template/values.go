package template

import (
	cryptorand "crypto/rand"
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"
	"uuid"
)

// Run holds the random ID and seed that make a run's values globally unique.
type Run struct {
	ID   string // 60 random bits
	seed maphash.Seed
}

// NewRun returns a Run with a random ID and seed.
func NewRun() Run {
	return Run{ID: strings.ToLower(cryptorand.Text()[:12]), seed: maphash.MakeSeed()}
}

// Values holds the inputs for rendering one request. Random values are a function of the run, the
// placeholder name and SequenceNumber, so a placeholder has the same value in all steps of a conversation.
type Values struct {
	SequenceNumber int64     // 0-based conversation number; a duplicate repeats a previous number
	RequestID      [2]uint64 // unique per request within the run
	Now            time.Time
	Branch         int      // 1-based
	Row            []string // indexed like Scope.Columns
	Extracted      []string // indexed by the result of Scope.DeclareExtracted
	Redact         bool     // if true, secrets render as Redacted

	scratchBuffer []byte
}

// valueFunc appends a placeholder's unescaped value to dst.
type valueFunc func(dst []byte, values *Values) []byte

// Redacted is the replacement text for a secret.
const Redacted = "xxxxx"

func (r Run) deriveSeed(name string) uint64 { return maphash.String(r.seed, name) }

func selectRandomIndex(optionCount, seed uint64, values *Values) uint64 {
	var source rand.PCG
	source.Seed(seed, uint64(values.SequenceNumber))
	index, _ := bits.Mul64(source.Uint64(), optionCount)
	return index
}

func appendSequenceNumber(dst []byte, values *Values) []byte {
	return strconv.AppendInt(dst, values.SequenceNumber+1, 10)
}

func appendBranch(dst []byte, values *Values) []byte {
	return strconv.AppendInt(dst, int64(values.Branch), 10)
}

func appendTimestamp(dst []byte, values *Values) []byte {
	return values.Now.UTC().AppendFormat(dst, "2006-01-02T15:04:05.000Z")
}

func (r Run) newKeyFunc(label string) valueFunc {
	prefix, suffix := r.ID+"-", strings.TrimSuffix("-"+label, "-")
	return func(dst []byte, values *Values) []byte {
		return append(appendSequenceNumber(append(dst, prefix...), values), suffix...)
	}
}

func (r Run) newBranchKeyFunc() valueFunc {
	appendKey := r.newKeyFunc("")
	return func(dst []byte, values *Values) []byte {
		return appendBranch(append(appendKey(dst, values), '-'), values)
	}
}

// newKeyNumberFunc returns a valueFunc that adds SequenceNumber to a random 15-digit base. A float64, as used by JSON
// parsers and spreadsheets, represents such numbers exactly.
func (r Run) newKeyNumberFunc(name string) valueFunc {
	firstKeyNumber := int64(1e14 + r.deriveSeed(name)%8e14)
	return func(dst []byte, values *Values) []byte {
		return strconv.AppendInt(dst, firstKeyNumber+values.SequenceNumber, 10)
	}
}

func (r Run) newUUIDFunc(name string) valueFunc {
	seed := r.deriveSeed(name)
	return func(dst []byte, values *Values) []byte { return appendUUID(dst, seed, uint64(values.SequenceNumber)) }
}

func (r Run) newMessageIDFunc() valueFunc {
	seed := r.deriveSeed("message_id")
	return func(dst []byte, values *Values) []byte {
		return appendUUID(append(dst, "urn:uuid:"...), seed+values.RequestID[1], values.RequestID[0])
	}
}

// appendUUID appends a version 4 UUID derived from seed and sequenceNumber to dst. uuid.NewV4 cannot be seeded.
func appendUUID(dst []byte, seed, sequenceNumber uint64) []byte {
	var (
		source rand.PCG
		id     uuid.UUID
	)
	source.Seed(seed, sequenceNumber)
	binary.BigEndian.PutUint64(id[:], source.Uint64())
	binary.BigEndian.PutUint64(id[8:], source.Uint64())
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80 // version 4
	dst, _ = id.AppendText(dst)                     // never fails
	return dst
}
