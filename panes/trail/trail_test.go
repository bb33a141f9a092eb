package trail_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"bpmtop/internal/test/panetest"
)

func TestUnsupportedTrailLinksToTree(t *testing.T) {
	console := panetest.NewEnv(t).OpenConsole("")
	console.SelectTab(panetest.Instances)
	console.Press("7")
	assert.NotContains(t, console.WaitFor("Not available: ", "enter shows the instance's call tree"), "tries again")
	console.Press("enter")
	console.WaitFor("╭ Tree of")
}
