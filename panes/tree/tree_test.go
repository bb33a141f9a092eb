package tree_test

import (
	"testing"

	"bpmtop/internal/test/panetest"
)

func TestDepthFiftyFitsEightyColumns(t *testing.T) {
	env := panetest.NewEnv(t)
	env.InsertCallTree(50, "NULLIF(n - 1, 0)")
	console := env.OpenConsole("")
	console.Submit(":tree 7")
	console.WaitForMatch(`› …49 +└─ DeepDown +50 +● open.running(?s:.*)the flow waits here`)
	console.Press("home", "left")
	console.WaitFor("▸ +49 DeepDown", "1 of 1 ")
	console.Press("!")
	console.WaitFor("50 of 50")
}

func TestLargeTreeWithPurgedParentIsNavigable(t *testing.T) {
	env := panetest.NewEnv(t)
	env.InsertCallTree(50_001, "CASE n WHEN 1 THEN 999999999 ELSE 1 END")
	console := env.OpenConsole("")
	console.Submit(":tree 40000")
	console.WaitFor("50,002 members", "(unknown caller)")
	console.Press("end")
	console.WaitFor("50,002 of 50,002")
	console.Press("left", "left")
	console.WaitFor("▸ +50,000 DeepDown")
}
