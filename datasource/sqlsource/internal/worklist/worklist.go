// Package worklist provides the queue of a breadth-first traversal over ids.
package worklist

// List returns each added id once. The zero value is an empty list.
type List struct {
	pendingIDs []string
	seenIDs    map[string]bool
}

// Add enqueues id, unless it is empty or was added before.
func (l *List) Add(id string) {
	if id == "" || l.seenIDs[id] {
		return
	}
	if l.seenIDs == nil {
		l.seenIDs = map[string]bool{}
	}
	l.seenIDs[id] = true
	l.pendingIDs = append(l.pendingIDs, id)
}

// IsEmpty reports whether no id is pending.
func (l *List) IsEmpty() bool { return len(l.pendingIDs) == 0 }

// Drain removes and returns the pending ids.
func (l *List) Drain() []string {
	ids := l.pendingIDs
	l.pendingIDs = nil
	return ids
}
