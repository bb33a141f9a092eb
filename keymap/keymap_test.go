package keymap

import (
	"flag"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var updateFlag = flag.Bool("update", false, "rewrite docs/keys.md")

func TestReferenceIsCurrent(t *testing.T) {
	const referencePath = "../docs/keys.md"
	if *updateFlag {
		require.NoError(t, os.WriteFile(referencePath, []byte(Default().RenderReference()), 0o600))
	}
	referenceText, err := os.ReadFile(referencePath)
	require.NoError(t, err)
	assert.Equal(t, Default().RenderReference(), string(referenceText), "run: go test ./keymap -update")
}

func TestDefaultBindingsPassValidation(t *testing.T) {
	overrides := map[string][]string{}
	for _, binding := range Default() {
		require.NotContains(t, overrides, string(binding.Action))
		overrides[string(binding.Action)] = binding.Keys
	}
	_, err := New(overrides)
	assert.NoError(t, err)
}

func TestOverridesReplaceDefaultKeys(t *testing.T) {
	keyMap, err := New(map[string][]string{"recover": {"x", "f5"}})
	require.NoError(t, err, "x is also bound to purge, but in another pane")
	assert.True(t, keyMap.Matches("f5", Recover))
	assert.False(t, keyMap.Matches("r", Recover))
	assert.True(t, Default().Matches("r", Recover))

	_, err = New(map[string][]string{"export": {"y"}, "copy": {"e"}})
	assert.NoError(t, err, "two keys may swap")
}

func TestInvalidRebindingIsRejected(t *testing.T) {
	for expected, overrides := range map[string]map[string][]string{
		`"q" is bound to both quit and recover`:   {"recover": {"q"}},
		`"c" is bound to both cancel and recover`: {"recover": {"c"}},
		`unknown action "explode"`:                {"explode": {"X"}},
		`"3" is reserved`:                         {"help": {"3"}},
		`"Ctrl-X" is not a valid key`:             {"help": {"Ctrl-X"}},
		`quit requires at least one key`:          {"quit": {}},
	} {
		_, err := New(overrides)
		assert.ErrorContains(t, err, expected)
	}
}
