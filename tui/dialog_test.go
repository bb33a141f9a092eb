package tui

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestConfirmDialogAcceptsOnlyExplicitInput(t *testing.T) {
	const repeatInterval = 30 * time.Millisecond
	for name, testCase := range map[string]struct {
		name      string
		sendInput func(*testEnv)
		expected  bool
	}{
		"y":            {sendInput: func(env *testEnv) { env.pressKeys("y") }, expected: true},
		"choosing yes": {sendInput: func(env *testEnv) { env.pressKeys("\t\r") }, expected: true},
		"enter is no":  {sendInput: func(env *testEnv) { env.pressKeys("\ry") }},
		"esc":          {sendInput: func(env *testEnv) { env.pressKeys("\x1by") }},
		"auto-repeat":  {sendInput: func(env *testEnv) { env.typeKeys(repeatInterval, strings.Repeat("y", 200)) }},
		"key held while opening": {sendInput: func(env *testEnv) {
			env.advanceClock(500 * time.Millisecond)
			env.typeKeys(repeatInterval, strings.Repeat("y", 20))
		}},
		"a raw paste": {sendInput: func(env *testEnv) { env.typeKeys(0, "y\t\ry\r") }},
		"a late raw paste": {sendInput: func(env *testEnv) {
			env.advanceClock(time.Second)
			env.typeKeys(0,
				"copy\t\r")
		}},
		"a bracketed paste": {sendInput: func(env *testEnv) {
			env.advanceClock(time.Second)
			env.shell.Update(tea.PasteMsg{Content: "y\r"})
		}},
		"the name": {name: "prod", expected: true, sendInput: func(env *testEnv) {
			env.advanceClock(time.Second)
			env.typeKeys(repeatInterval, "prod\r")
		}},
		"y on production":     {name: "prod", sendInput: func(env *testEnv) { env.pressKeys("y\r") }},
		"another name":        {name: "prod", sendInput: func(env *testEnv) { env.pressKeys("Prod\r") }},
		"the name, raw paste": {name: "prod", sendInput: func(env *testEnv) { env.typeKeys(0, "prod\r") }},
		"the name, pasted": {name: "prod", sendInput: func(env *testEnv) {
			env.advanceClock(time.Second)
			env.shell.Update(tea.PasteMsg{Content: "prod"})
			env.pressKeys("\r")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			env, isConfirmed := newTestEnv(t), false
			env.pressKeys("y")
			env.ShowConfirm(Confirm{Title: "Purge?", RequiredText: testCase.name,
				OnConfirm: func(Answer) { isConfirmed = true }})
			testCase.sendInput(env)
			assert.Equal(t, testCase.expected, isConfirmed)
		})
	}
}

func TestSubmittingAReasonDoesNotConfirm(t *testing.T) {
	env, answers := newTestEnv(t), []Answer(nil)
	env.ShowConfirm(Confirm{AcceptsReason: true, OnConfirm: func(a Answer) { answers = append(answers, a) }})
	env.pressKeys("\t")
	env.shell.Update(tea.KeyPressMsg{Code: 'n', Mod: tea.ModCtrl})
	env.typeKeys(30*time.Millisecond, "yes, INC-42\r\r\ry")
	assert.Empty(t, answers)
	assert.Regexp(t, `Reason: yes, INC-42(?s:.*)› No ‹`, env.renderText())
	env.pressKeys("y")
	assert.Equal(t, []Answer{{Reason: "yes, INC-42"}}, answers)
}

func TestOnlyAMutatingJobAppliesItsResultAfterCancellation(t *testing.T) {
	for _, mutates := range []bool{true, false} {
		env, isApplied := newTestEnv(t), false
		env.RunJob(Job{Mutates: mutates, Run: func(ctx context.Context, _ func(Progress)) func() {
			<-ctx.Done()
			return func() { isApplied = true }
		}})
		env.pressKeys("\x1b")
		env.deliverMessage()
		assert.Equal(t, mutates, isApplied)
		assert.Empty(t, env.dialogs)
	}
}

func TestEveryDialogFitsEverySize(t *testing.T) {
	paragraphs := []Paragraph{{Plain, strings.Repeat("長い文章 and words ", 200)}}
	for _, openDialog := range []func(env *testEnv){
		func(env *testEnv) { env.ShowConfirm(Confirm{Text: paragraphs}) },
		func(env *testEnv) { env.ShowConfirm(Confirm{Text: paragraphs, RequiredText: "prod"}) },
		func(env *testEnv) { env.ShowMessage("t", paragraphs...) },
		func(env *testEnv) { env.ShowMenu(Menu{Text: paragraphs, Options: make([]Option, 40)}) },
		func(env *testEnv) { env.ShowForm(Form{Text: paragraphs, Fields: make([]Field, 40)}) },
		func(env *testEnv) { env.pressKeys("?") },
		func(env *testEnv) { env.pressKeys(":" + strings.Repeat("界", 100)) },
	} {
		env := newTestEnv(t)
		env.SetTabs(newStubTab("One"))
		openDialog(env)
		for _, width := range []int{0, 1, 2, 5, 6, 7, 13, 80} {
			for _, height := range []int{0, 1, 4, 5, 6, 7, 24} {
				lines := env.renderScreen(width, height)
				require.Len(t, lines, height*min(1, width))
				for _, line := range lines {
					require.Equal(t, width, ansi.StringWidth(line.String()), line.String())
				}
			}
		}
	}
}

func TestButtonsAreVisibleBelowLongText(t *testing.T) {
	env := newTestEnv(t)
	env.ShowConfirm(Confirm{YesLabel: "Purge", Text: []Paragraph{{Plain, strings.Repeat("word ", 2000)}}})
	assert.Regexp(t, `› No ‹ +Purge`, env.renderText())
}

func TestFormKeepsItsValuesOnErrorAndHidesSecrets(t *testing.T) {
	env := newTestEnv(t)
	var actualValues []string
	env.ShowForm(Form{
		Fields: []Field{{Label: "Password", IsSecret: true}, {Label: "Format", Value: "csv"}},
		Submit: func(fieldValues []string) error {
			actualValues = fieldValues
			if fieldValues[1] == "csv" {
				return errors.New("unsupported format")
			}
			return nil
		},
	})
	env.pressKeys("tiger \r")
	assert.Contains(t, env.renderText(), "unsupported format")
	assert.NotContains(t, env.renderText(), "tiger")
	env.pressKeys("\t.gz \r")
	assert.Equal(t, []string{"tiger ", "csv.gz"}, actualValues)
	assert.Empty(t, env.dialogs)
}
