package follow

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"bpmtop/datasource"
)

type fakeReader struct {
	instances   map[string][]datasource.Instance
	queriedKeys []string
	err         error
}

func (e *fakeReader) FindInstancesByKey(
	_ context.Context, keys datasource.KeyMatch, _ datasource.Window,
) (map[string][]datasource.Instance, error) {
	instancesByKey := map[string][]datasource.Instance{}
	for _, key := range keys.Values {
		instancesByKey[key] = slices.Clone(e.instances[key])
	}
	e.queriedKeys = keys.Values
	return instancesByKey, e.err
}

func newInstance(id, parentID string, class datasource.Class) datasource.Instance {
	return datasource.Instance{
		ID: id, ParentID: parentID, State: datasource.State{Class: class},
		Started: time.Unix(1, 0), Ended: time.Unix(3, 0),
	}
}

func TestPollCountsInstancesByState(t *testing.T) {
	reader := &fakeReader{instances: map[string][]datasource.Instance{
		"done":  {newInstance("1", "", datasource.Completed), newInstance("grandchild", "child", datasource.Failed)},
		"twice": {newInstance("2", "", datasource.Failed)},
		"slow":  {newInstance("3", "mediator", datasource.Running), newInstance("child", "3", datasource.Completed)},
		"stuck": {newInstance("4", "", datasource.Troubled)},
	}}
	follower := New(reader, "title", datasource.Window{})
	for _, key := range []string{"done", "twice", "twice", "slow", "stuck", "lost"} {
		follower.AddKey([]byte(key))
	}
	snapshot := follower.PollInstances(t.Context())
	assert.Equal(t, []int64{6, 4, 1, 1, 2, 1, 2},
		[]int64{snapshot.Accepted, snapshot.Created, snapshot.Completed, snapshot.Failed, snapshot.Open,
			snapshot.Troubled, snapshot.Missing})
	assert.Equal(t, []string{"lost", "twice"}, snapshot.MissingKeys)
	assert.ElementsMatch(t, []string{"3", "4"}, snapshot.OpenIDs)
	assert.InDelta(t, 2000, float64(snapshot.Duration.P50), 2)
	assert.False(t, snapshot.IsFinal())

	reader.err = errors.New("database restarting")
	snapshot = follower.PollInstances(t.Context())
	assert.Equal(t, "database restarting", snapshot.Error)
	assert.EqualValues(t, 4, snapshot.Created, "previous counts are retained")

	reader.err = nil
	reader.instances["slow"][0].State.Class = datasource.Completed
	reader.instances["lost"] = []datasource.Instance{newInstance("5", "", datasource.Completed)}
	reader.instances["twice"] = append(reader.instances["twice"], newInstance("6", "", datasource.Cancelled))
	snapshot = follower.PollInstances(t.Context())
	assert.NotContains(t, reader.queriedKeys, "done", "a key with only closed instances is not queried again")
	assert.Equal(t, []int64{6, 3, 2, 1, 0},
		[]int64{snapshot.Created, snapshot.Completed, snapshot.Failed, snapshot.Open, snapshot.Missing})
	assert.True(t, snapshot.IsFinal())
}
