package format_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"bpmtop/internal/format"
)

func TestPlural(t *testing.T) {
	assert.Equal(t, "1 task", format.Plural(1, "task"))
	assert.Equal(t, "0 tasks", format.Plural(0, "task"))
	for noun, plural := range map[string]string{"audit row": "audit rows", "process": "processes", "batch": "batches",
		"open activity": "open activities", "day": "days"} {
		assert.Equal(t, "1,200 "+plural, format.Plural(1200, noun))
	}
}
